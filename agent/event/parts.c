#include "event/parts.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "event/modifier.h"

/* They tell perf how to sample or print, and change no count. */
#define IGNORED_TERMS                                                                              \
    "period|freq|time|call-graph|stack-size|max-stack|branch_type|inherit|no-inherit|overwrite|"   \
    "no-overwrite|percore|metric-id"

static void sort_terms(struct parts *parts)
{
    for (size_t i = 0; i < parts->terms.count;) {
        const struct term *term = &parts->terms.items[i];

        if (strcasecmp(term->name, "name") == 0)
            parts->chosen_name = term->value ?: "";
        if (text_is_one_of(term->name, "name|" IGNORED_TERMS)) {
            terms_remove(&parts->terms, term);
            continue;
        }
        text_append(parts->name_tail, sizeof(parts->name_tail), " %s %s", term->name,
                    term->value ?: "");
        i++;
    }
}

int parts_split(struct parts *parts, const char *text, struct error *error)
{
    char *terms = parts->buffer;

    text_copy(parts->buffer, sizeof(parts->buffer), text);
    if (strncasecmp(text, "mem:", 4) == 0)
        return error_set(error, EINVAL, "breakpoints cannot be counted");
    parts->head = text_trim(strsep(&terms, "/"));
    parts->has_slashes = terms;
    if (!terms) {
        modifiers_detach(parts->head, MODIFIER_LETTERS, parts->modifiers);
        return 0;
    }

    char *end = terms + text_span_unquoted(terms, "/");

    if (!*end)
        return error_set(error, EINVAL, "the closing '/' is missing");
    *end = '\0';
    text_copy(parts->modifiers, sizeof(parts->modifiers), end + 1);

    int result = terms_parse(&parts->terms, terms, error);

    sort_terms(parts);
    return result;
}
