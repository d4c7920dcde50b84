/* Open counters. The kernel's counts only ever rise; clearing and writing change a bias. */
#pragma once

#include <errno.h>

#include "libpmu/config.h"
#include "libpmu/failure.h"

/* One event on one PMU. */
struct member {
    int fd;
    bool overflows;                          /* it was opened with a period */
    const struct perf_event_mmap_page *page; /* for direct reads and overflows, else NULL */
    uint64_t armed_at;                       /* its count when its period was set */
    uint64_t reported;                       /* overflows since then, the lost ones included */
    uint64_t samples_seen, throttles_seen;   /* places in its ring */
};

/* What read(2) gives for a group. */
struct group_reading {
    uint64_t size, enabled_ns, running_ns;
    uint64_t counts[PMU_EVENT_LIMIT];
};

struct pmu_counters {
    bool *same_process; /* in a page that fork wipes */
    uint64_t reader;    /* the serial of the one thread that may read directly */
    size_t group_count;
    struct member *members; /* group by group, each with every event and led by the first */
    struct watch *watch;    /* NULL without a callback */
    bool counts_opener;

    /* A callback may change these at any moment. */
    _Atomic unsigned suspensions;
    volatile bool started, interrupted;
    volatile unsigned rewrites;
    uint64_t biases[PMU_EVENT_LIMIT];
    uint64_t checked[PMU_EVENT_LIMIT], checked_running_ns; /* the last reading by system call */
    uint64_t cleared_enabled_ns, cleared_running_ns;
    int64_t tolerated_ns; /* off the PMU; any more makes the counts incomplete */

    struct pmu_config config;
};

/* 0 until the thread has opened counters. Unlike a pthread_t, it is never used again. The model
 * spares each read a call into the loader. */
extern thread_local uint64_t counters_thread_serial __attribute__((tls_model("initial-exec")));

static inline struct member *counters_group(const struct pmu_counters *counters, size_t group)
{
    return &counters->members[group * counters->config.events.count];
}

static inline size_t counters_member_count(const struct pmu_counters *counters)
{
    return counters->group_count * counters->config.events.count;
}

/* A child shares its parent's descriptors, and through them would control its parent's counters. */
static inline int counters_check(const struct pmu_counters *counters)
{
    if (!counters)
        return failure_null(counters);
    if (!*counters->same_process)
        return failure(ESTALE, "these counters were opened before fork; open new ones");
    return 0;
}

int counters_read_group(const struct pmu_counters *counters, size_t group,
                        struct group_reading *reading);

/* Sets the counts to `written`, or 0, and puts the old ones in `read`. Either may be NULL, or both
 * the same. Returns as pmu_read does. */
int counters_exchange(struct pmu_counters *counters, uint64_t *read, const uint64_t *written);

int counters_check_array(const struct pmu_counters *counters, const uint64_t *counts, size_t size);
