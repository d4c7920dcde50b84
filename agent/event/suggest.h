/* The known names nearest to a misspelt one. */
#pragma once

#include "event/entry.h"
#include "event/event.h"

constexpr int SUGGESTION_LIMIT = 3;

struct suggestions {
    const char *typed;
    char names[SUGGESTION_LIMIT][EVENT_SPEC_SIZE]; /* all equally near */
    size_t count;
    size_t distance; /* 0 if they differ only in letter case and punctuation */
};

void suggestions_consider(struct suggestions *suggestions, const char *known);

/* The same, for a struct suggestions and an entry's name and aliases. */
event_visitor suggestions_visit;

/* Appends "; did you mean ...?", or `otherwise` if nothing was near. */
void suggestions_append(const struct suggestions *suggestions, const char *otherwise,
                        struct error *error);
