/* An event's name in metrics and JSON. */
#pragma once

#include "event/event.h"

/* Sets event->name to `chosen`, from a name= term, or if that is NULL to `derived` and the event's
 * modifiers, which must be in place. `unit` is a base unit, or NULL. */
int name_assign(struct event *event, const char *chosen, const char *derived, const char *unit,
                enum event_use use, struct error *error);

/* Whether `text` names a count that needs no event, in any spelling. */
bool name_is_built_in(const char *text);
