/* One CPU's open counters. Masks have a bit for each event of the plan. */
#pragma once

#include "counter/perf.h"
#include "counter/plan.h"

/* The periods until a rate is known. The first is far from throttling at any rate that hardware can
 * count. A software event is never throttled, and runs its old period once more after a change. */
#define LONG_PERIOD UINT64_C(100000007)
#define SOFTWARE_PERIOD UINT64_C(251)
/* For a counter that must not interrupt. */
#define ENDLESS_PERIOD (UINT64_C(1) << 60)

static inline uint64_t counter_first_period(const struct event *event)
{
    return event->kind == EVENT_SOFTWARE ? SOFTWARE_PERIOD : LONG_PERIOD;
}

#define mask_for_each(event, mask)                                                                 \
    for (uint32_t event##_rest = (mask), event;                                                    \
         event##_rest && ((event) = (uint32_t)__builtin_ctz(event##_rest), 1);                     \
         event##_rest &= event##_rest - 1)

/* Where the counters are handed in. */
struct counter_hooks {
    int array_fd;
    int overflow_program_fd;
    int wake_fd; /* an epoll, to become readable when the kernel throttles a counter */
};

struct counter {
    int fd; /* if the CPU lacks the event, the negative errno that says why */
    int link_fd;
    uint64_t period, period_before;
};

struct cpu_counters {
    const struct counter_plan *plan;
    struct counter_hooks hooks;
    uint32_t cpu;
    bool without_hardware;  /* its counters are left to others */
    bool avoids_interrupts; /* of hardware events, which are then read at every switch */
    bool lacks_ring;        /* none could be mapped, with the same effect */
    uint32_t open;
    uint32_t lacking; /* refused by this kind of core */
    uint32_t interrupting;
    uint32_t grouped;    /* open in a group that may be split */
    uint32_t separated;  /* to be opened alone, since their group never ran */
    uint32_t periodless; /* leaders whose members open only if they have no period */
    struct counter items[TASK_EVENT_LIMIT];
    const struct perf_event_mmap_page *throttle_ring;
    int ring_fd; /* one of the counters' */
    uint64_t throttle_bytes;
};

/* Opens and starts what the CPU's PMUs can count, or nothing. */
int cpu_counters_open(struct cpu_counters *counters, struct error *error);
void cpu_counters_close(struct cpu_counters *counters);

void cpu_counters_set_period(struct cpu_counters *counters, uint32_t event, uint64_t period);

/* A CPU that goes offline stops its counters for good, and they still read without error. */
bool cpu_counters_are_dead(const struct cpu_counters *counters);

/* Whether the kernel has stopped a counter for interrupting too often, since the last taking. */
bool cpu_counters_were_throttled(const struct cpu_counters *counters);
bool cpu_counters_take_throttled(struct cpu_counters *counters);
