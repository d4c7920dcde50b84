#include "top/line.h"

#include <langinfo.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unictype.h>
#include <unistr.h>
#include <wchar.h>

struct character {
    int size; /* in the source */
    int width;
    bool replaced;
};

bool line_has_unicode(void)
{
    return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

static struct character next_character(const char *text)
{
    ucs4_t code;

    if (*text >= ' ' && *text <= '~')
        return (struct character){1, 1, false};

    int size = u8_mbtouc(&code, (const uint8_t *)text, strnlen(text, 4));
    int width = line_has_unicode() ? wcwidth((wchar_t)code) : -1;

    /* Format characters can reverse or hide the rest of the line. */
    if (size == 1 || width < 0 || u8_check((const uint8_t *)text, (size_t)size) ||
        uc_is_general_category_withtable(code, UC_CATEGORY_MASK_C))
        return (struct character){size, 1, true};
    return (struct character){size, width, false};
}

/* Returns the rest of `text`, after as much as fits in `width`. `line` may be NULL. */
static const char *take(struct line *line, const char *text, int *width)
{
    while (*text) {
        struct character character = next_character(text);
        size_t size = character.replaced ? 1 : (size_t)character.size;

        if (character.width > *width || (line && line->length + size >= sizeof(line->text)))
            break;
        if (line) {
            memcpy(line->text + line->length, character.replaced ? "?" : text, size);
            line->text[line->length += size] = '\0';
            line->width += character.width;
        }
        *width -= character.width;
        text += character.size;
    }
    return text;
}

int line_width_of(const char *text)
{
    int left = INT_MAX;

    take(nullptr, text, &left);
    return INT_MAX - left;
}

void line_clear(struct line *line)
{
    line->text[0] = '\0';
    line->length = 0;
    line->width = 0;
}

void line_add(struct line *line, const char *text)
{
    take(line, text, &(int){INT_MAX});
}

void line_format(struct line *line, const char *format, ...)
{
    char text[sizeof(line->text)];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    line_add(line, text);
}

static void add_shortened(struct line *line, const char *text, int width, int tail)
{
    const char *ellipsis = GLYPH("…", "..");
    int full = line_width_of(text), head = width - tail - line_width_of(ellipsis);

    if (full <= width || head < 1) {
        take(line, text, &width);
        return;
    }
    take(line, text, &head);
    line_add(line, ellipsis);

    int skipped = full - tail;

    text = take(nullptr, text, &skipped);
    /* Half of a wide character is left to skip. */
    line_add(line, skipped && *text ? text + next_character(text).size : text);
}

void line_add_start(struct line *line, const char *text, int width)
{
    add_shortened(line, text, width, 0);
}

void line_add_ends(struct line *line, const char *text, int width)
{
    add_shortened(line, text, width, width / 2);
}

void line_add_right(struct line *line, const char *text, int width)
{
    line_pad_to(line, line->width + width - line_width_of(text));
    line_add(line, text);
}

void line_pad_to(struct line *line, int width)
{
    for (int i = line->width; i < width; i++)
        line_add(line, " ");
}

void line_trim(struct line *line, int width)
{
    int left = width;

    line->length = (size_t)(take(nullptr, line->text, &left) - line->text);
    line->width = width - left;
    for (; line->length && line->text[line->length - 1] == ' '; line->width--)
        line->length--;
    line->text[line->length] = '\0';
}
