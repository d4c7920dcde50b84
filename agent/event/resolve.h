/* One spec, resolved against the machine's PMUs. */
#pragma once

#include "event/pmu.h"
#include "event/spec.h"

/* `event` starts zeroed. The caller frees its encodings, also after a failure. */
int event_resolve(struct event *event, const struct event_spec *spec, const struct pmu_set *pmus,
                  struct error *error);
