/* Says why a name was not found, and tells a typo from an event that other machines have. */
#pragma once

#include "event/lookup.h"

/* Each returns 0 with the event's `lacking` set, or a negative errno for a mistake. */
int unknown_name(const struct lookup *lookup, const char *name, struct error *error);
int unknown_pmu(const struct lookup *lookup, const char *name, struct error *error);
