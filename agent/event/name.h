/* An event's name in metrics and JSON. */
#pragma once

#include "event/event.h"

struct name_source {
    const char *text;
    bool chosen;      /* by a name= term */
    const char *unit; /* a base unit, or NULL */
    bool keep_built_in;
};

/* Sets event->name. Its modifiers must be in place. */
int name_assign(struct event *event, const struct name_source *source, struct error *error);

/* Whether `text` names a count that needs no event, in any spelling. */
bool name_is_built_in(const char *text);
