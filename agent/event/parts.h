/* One event's text, taken apart. It is NAME[:MODIFIERS], NAME/TERMS/[MODIFIERS] or
 * PMU/[NAME,]TERMS/[MODIFIERS]. */
#pragma once

#include "event/term.h"

struct parts {
    char buffer[EVENT_SPEC_SIZE];
    char *head; /* the name or the PMU */
    bool has_slashes;
    struct term_list terms; /* those that go into fields */
    const char *chosen_name;
    char name_tail[EVENT_SPEC_SIZE]; /* the terms, for a derived name */
    char modifiers[EVENT_SPEC_SIZE];
};

/* `parts` starts zeroed. */
int parts_split(struct parts *parts, const char *text, struct error *error);
