#include "event/suggest.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"

constexpr int MOST_EDITS = 3;
constexpr int CHARACTERS_PER_EDIT = 4;
constexpr int SHORTEST_PREFIX = 4;

static bool alike(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b) ||
           (strchr("-_.:", a) && strchr("-_.:", b));
}

/* Insertions, deletions, changes and swaps of neighbours; above `budget` if more are needed. */
static size_t count_edits(const char *a, const char *b, size_t budget)
{
    while (*a && *b && alike(*a, *b))
        a++, b++;
    if (!*a || !*b)
        return strlen(a) + strlen(b);
    if (budget-- == 0)
        return 1;

    size_t changed = count_edits(a + 1, b + 1, budget);
    size_t deleted = count_edits(a + 1, b, budget);
    size_t inserted = count_edits(a, b + 1, budget);
    size_t swapped = a[1] && b[1] && alike(a[0], b[1]) && alike(a[1], b[0])
                         ? count_edits(a + 2, b + 2, budget)
                         : changed;

    return 1 + MIN(MIN(changed, swapped), MIN(deleted, inserted));
}

void suggestions_consider(struct suggestions *suggestions, const char *known)
{
    size_t length = strlen(suggestions->typed);
    size_t budget = MIN(1 + length / CHARACTERS_PER_EDIT, MOST_EDITS);
    size_t distance = count_edits(suggestions->typed, known, budget);

    if (distance > budget) {
        if (length < SHORTEST_PREFIX || strncasecmp(known, suggestions->typed, length) != 0)
            return;
        distance = budget + 1;
    }
    if (suggestions->count == 0 || distance < suggestions->distance) {
        suggestions->count = 0;
        suggestions->distance = distance;
    }
    if (distance > suggestions->distance || suggestions->count == SUGGESTION_LIMIT)
        return;
    for (size_t i = 0; i < suggestions->count; i++)
        if (strcasecmp(suggestions->names[i], known) == 0)
            return;
    text_copy(suggestions->names[suggestions->count++], EVENT_SPEC_SIZE, known);
}

void suggestions_visit(const struct event_entry *entry, void *context)
{
    char aliases[EVENT_SPEC_SIZE];

    suggestions_consider(context, entry->name);
    text_copy(aliases, sizeof(aliases), entry->aliases ?: "");
    for (char *rest = aliases; rest && *rest;)
        suggestions_consider(context, strsep(&rest, "|"));
}

void suggestions_append(const struct suggestions *suggestions, const char *otherwise,
                        struct error *error)
{
    for (size_t i = 0; i < suggestions->count; i++)
        text_append(error->text, sizeof(error->text), "%s'%s'", i ? " or " : "; did you mean ",
                    suggestions->names[i]);
    text_append(error->text, sizeof(error->text), "%s", suggestions->count ? "?" : otherwise);
}
