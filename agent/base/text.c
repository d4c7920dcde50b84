#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void text_copy(char *text, size_t size, const char *source)
{
    *(char *)mempcpy(text, source, strnlen(source, size - 1)) = '\0';
}

void text_append(char *text, size_t size, const char *format, ...)
{
    size_t used = strlen(text);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text + used, size - used, format, arguments);
    va_end(arguments);
}

char *text_trim(char *text)
{
    text += strspn(text, TEXT_SPACES);
    for (size_t length = strlen(text); length > 0 && strchr(TEXT_SPACES, text[length - 1]);)
        text[--length] = '\0';
    return text;
}

bool text_consists_of(const char *text, const char *characters)
{
    return text[0] && !text[strspn(text, characters)];
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);

    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

size_t text_match_prefix(const char *text, const char *choices)
{
    size_t longest = 0;

    while (*choices) {
        size_t length = strcspn(choices, "|");

        if (length > longest && strncasecmp(text, choices, length) == 0 &&
            (text[length] == '-' || !text[length]))
            longest = length;
        choices += length + (choices[length] == '|');
    }
    return longest;
}

bool text_is_one_of(const char *word, const char *choices)
{
    return word[0] && !word[text_match_prefix(word, choices)];
}

size_t text_span_unquoted(const char *text, const char *stops)
{
    const char *at = text;

    for (; *at && !strchr(stops, *at); at++)
        if (*at == '\'' || *at == '"')
            at = strchr(at + 1, *at) ?: at;
    return (size_t)(at - text);
}
