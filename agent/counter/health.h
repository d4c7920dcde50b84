/* Some virtual PMUs accept events and then count almost nothing, or never interrupt. */
#pragma once

#include "event/event.h"

struct pmu_health {
    bool counts, interrupts;
    bool silent; /* it counted nothing at all */
};

/* Spins under an event that a healthy PMU counts at least once per microsecond of that. An event
 * that does not open, or gets no counter because others hold them all, proves nothing. */
struct pmu_health pmu_health_under(const struct event *event);

/* The same, under cycles and instructions. */
struct pmu_health pmu_health_check(void);
