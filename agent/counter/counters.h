/* One CPU's open counters. Masks have a bit for each event of the plan. */
#pragma once

#include "counter/perf.h"
#include "counter/plan.h"

/* The periods in exact accounting. The first is far from throttling at any rate that hardware can
 * count. A software event is never throttled, and runs its old period once more after a change. */
#define LONG_PERIOD UINT64_C(100000007)
#define SOFTWARE_PERIOD UINT64_C(251)
/* For a counter that must not interrupt. */
#define ENDLESS_PERIOD (UINT64_C(1) << 60)

static inline uint64_t counter_resting_period(const struct event *event)
{
    return event->kind == EVENT_SOFTWARE ? SOFTWARE_PERIOD : LONG_PERIOD;
}

#define mask_for_each(event, mask)                                                                 \
    for (uint32_t event##_rest = (mask), event;                                                    \
         event##_rest && ((event) = (uint32_t)__builtin_ctz(event##_rest), 1);                     \
         event##_rest &= event##_rest - 1)

/* Where the kernel programs expect the counters. */
struct counter_hooks {
    int array_fd;
    int overflow_program_fd;
};

struct counter {
    int fd, link_fd;
    uint64_t period;
};

struct cpu_counters {
    const struct counter_plan *plan;
    struct counter_hooks hooks;
    uint32_t cpu;
    bool without_hardware; /* its counters are left to others */
    uint32_t open;
    uint32_t interrupting;
    uint32_t grouped;   /* open in a group that may be split */
    uint32_t separated; /* to be opened alone, since their group never ran */
    struct counter items[TASK_EVENT_LIMIT];
    const struct perf_event_mmap_page *throttle_ring;
    uint64_t throttle_bytes;
};

/* Opens and starts what the CPU's PMUs can count, or nothing. */
int cpu_counters_open(struct cpu_counters *counters, struct error *error);
void cpu_counters_close(struct cpu_counters *counters);

void cpu_counters_set_period(struct cpu_counters *counters, uint32_t event, uint64_t period);

/* A CPU that goes offline stops its counters for good, and they still read without error. */
bool cpu_counters_are_dead(const struct cpu_counters *counters);

/* Whether the kernel has stopped a counter for interrupting too often, since the last call. */
bool cpu_counters_take_throttled(struct cpu_counters *counters);
