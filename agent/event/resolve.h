/* One spec, resolved against the machine's PMUs. */
#pragma once

#include "event/pmu.h"
#include "event/spec.h"

constexpr int EVENT_IS_BUILT_IN = 1;

/* Returns 0, EVENT_IS_BUILT_IN or a negative errno. Whichever it is, the caller frees the event's
 * encodings. */
int event_resolve(struct event *event, const struct event_spec *spec, const struct pmu_set *pmus,
                  enum event_use use, struct error *error);
