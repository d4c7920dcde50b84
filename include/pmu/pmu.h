/* libpmu: count one thread's events on Linux. Build with `pkg-config --cflags --libs libpmu`.
 *
 * A function that returns int fails with a negative errno, and pmu_last_error() then says why.
 * Nothing here prints or exits. One configuration may be opened by many threads at once. One set
 * of counters is used by one thread at a time, which need not be the thread that it counts. */
#ifndef PMU_PMU_H
#define PMU_PMU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

const char *pmu_version(void);

/* The cause and remedy of the calling thread's latest failure or PMU_INCOMPLETE. */
const char *pmu_last_error(void);

/* The machine */

/* One kind of core. A number is -1, and a text empty, where it could not be found out. */
struct pmu_layout {
    char name[64]; /* as in an event: cpu_core/cycles/ */
    char version[48];
    int programmable_count, programmable_width; /* widths are in bits */
    int fixed_count, fixed_width;
    int free_count; /* counters that machine-wide users leave to a thread at the moment */
    int interrupts; /* 1 if overflows interrupt, 0 if not */
};

/* Fills up to `size` layouts, and returns how many the machine has: 0 without a PMU, more than 1
 * on a hybrid CPU. Runs trials on the calling thread, which it moves between CPUs meanwhile. */
int pmu_query(struct pmu_layout *layouts, size_t size);

/* What to count */

struct pmu_config;
struct pmu_counters;

enum {
    PMU_EVENT_LIMIT = 32, /* in one configuration */
    PMU_ALL = -1          /* in place of an event's index */
};

enum pmu_attribute {
    /* Of one event. Setting them for PMU_ALL changes every event added so far. */
    PMU_USER, /* 1 or 0: whether it counts in this mode */
    PMU_KERNEL,
    PMU_HYPERVISOR,
    PMU_PERIOD, /* events from one overflow to the next; 0 for no overflows */
    PMU_TYPE,   /* perf_event_attr's type and config, which can only be read */
    PMU_CODE,

    /* Of the whole configuration, with PMU_ALL. */
    PMU_EXCLUSIVE, /* 1 or 0: whether unpinned users are kept off the PMU while it counts */
    PMU_SIGNAL     /* that carries overflows; SIGURG unless set */
};

struct pmu_overflow {
    struct pmu_counters *counters;
    int event;
    uint64_t count; /* what pmu_read gives for that event */
    uint64_t lost;  /* its overflows since the last call, other than this one */
    void *ucontext; /* the ucontext_t of the interrupted code; NULL if another thread is counted */
};

/* Runs in a signal handler on the thread that called pmu_open. If that is the counted thread, the
 * counters are suspended meanwhile. It must return, and may call what is async-signal-safe, and
 * everything from pmu_start down. */
typedef void pmu_callback(const struct pmu_overflow *overflow, void *argument);

/* `events` is as for pmu_config_add, or NULL. On failure *config is NULL. */
int pmu_config_new(struct pmu_config **config, const char *events);
void pmu_config_free(struct pmu_config *config);

/* Adds a list in perf's syntax, such as "cycles:u,instructions:u", whole or not at all. Events
 * are numbered from 0 in the order given. Returns the index of the first new one. */
int pmu_config_add(struct pmu_config *config, const char *events);
int pmu_config_set(struct pmu_config *config, int event, enum pmu_attribute attribute,
                   uint64_t value);
int pmu_config_on_overflow(struct pmu_config *config, pmu_callback *callback, void *argument);

int pmu_config_count(const struct pmu_config *config);
/* As it was given, until the configuration changes. NULL if there is no such event. */
const char *pmu_config_name(const struct pmu_config *config, int event);
int pmu_config_get(const struct pmu_config *config, int event, enum pmu_attribute attribute,
                   uint64_t *value);

/* Counting */

/* Opens counters, stopped and at zero, on thread `tid` of any process; 0 is the caller. They keep
 * a copy of `config`. On failure *counters is NULL. */
int pmu_open(struct pmu_counters **counters, const struct pmu_config *config, pid_t tid);
/* The one call that works on a parent's counters after fork. Like free, it accepts NULL. */
void pmu_close(struct pmu_counters *counters);

int pmu_start(struct pmu_counters *counters);
int pmu_stop(struct pmu_counters *counters);

/* These nest, and leave the counters started or stopped as they were. */
int pmu_suspend(struct pmu_counters *counters);
int pmu_resume(struct pmu_counters *counters);

enum {
    PMU_INCOMPLETE = 1 /* events went uncounted since the last clear or write; see pmu_status */
};

/* `counts` has `size` elements, at least one for each event. Returns 0 or PMU_INCOMPLETE. */
int pmu_read(struct pmu_counters *counters, uint64_t *counts, size_t size);
int pmu_write(struct pmu_counters *counters, const uint64_t *counts, size_t size);
int pmu_clear(struct pmu_counters *counters);

enum pmu_action {
    PMU_STOP = 1 << 0,
    PMU_READ = 1 << 1,
    PMU_CLEAR = 1 << 2,
    PMU_WRITE = 1 << 3,
    PMU_START = 1 << 4
};

/* Does several actions, in the order above. No event falls between the read and the clear or
 * write. PMU_READ with PMU_WRITE exchanges `counts`, which may be NULL without either. */
int pmu_control(struct pmu_counters *counters, unsigned actions, uint64_t *counts, size_t size);

/* The next overflow comes `period` events from now, and so on; 0 ends them. The event must have
 * been opened with a period. */
int pmu_rearm(struct pmu_counters *counters, int event, uint64_t period);

struct pmu_status {
    /* Since the last clear or write: the thread's CPU time while started, and the part of it in
     * which the events were on the PMU. */
    uint64_t enabled_ns, running_ns;
    bool interrupted; /* by throttling, a lost exclusive claim, or re-arming another thread */
    bool started, suspended;
    bool direct; /* the caller's reads make no system call at the moment */
};

int pmu_status(struct pmu_counters *counters, struct pmu_status *status);

/* The configuration in force, with any new periods. It lasts until pmu_close. */
const struct pmu_config *pmu_config_of(const struct pmu_counters *counters);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
