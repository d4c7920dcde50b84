/* Some virtual PMUs accept events and then count almost nothing, or never interrupt. */
#pragma once

#include "event/event.h"

struct pmu_health {
    bool counts, interrupts;
    bool silent;           /* it counted nothing at all */
    uint64_t interrupt_ns; /* what one takes from the task, or 0 if none was timed */
};

/* Spins under an event that a healthy PMU counts at least once per microsecond of that. An event
 * that does not open, or gets no counter because others hold them all, proves nothing. Interrupts
 * are tried only if asked for, since slow ones make the kernel lower its sample limit. */
struct pmu_health pmu_health_under(const struct event *event, bool try_interrupts);

/* The same, under cycles and instructions. This also times an interrupt, if it tries them. */
struct pmu_health pmu_health_check(bool try_interrupts);
