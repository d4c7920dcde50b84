/* What a PMU can do, found by counting on the calling thread. That disturbs no other user: a
 * thread's events get only the counters that CPU-wide ones leave. */
#pragma once

#include "counter/processor.h"
#include "event/pmu.h"

/* Numbers and flags are negative where they could not be found out. */
struct core_probe {
    struct processor_pmu facts; /* the processor's own, corrected by trial */
    int cpu;                    /* where the trials ran */
    int free_count;
    int counts, interrupts;
    int read_ns;
};

/* Only `with_counting` does it find the last three, which takes a few interrupts. */
struct core_probe probe_core(const struct pmu *pmu, bool with_counting);

/* The time of one read(2) of a running event, or a negative number. */
int probe_read_ns(const char *spec);
