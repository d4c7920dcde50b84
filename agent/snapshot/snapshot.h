/* What one drain found: the increases since the drain before. Plain data, with no pointers inside
 * its arrays, and every name already valid UTF-8. */
#pragma once

#include "base/cpu_list.h"
#include "base/text.h"
#include "base/vector.h"
#include "snapshot/descriptions.h"

/* Identifier, name, whether it is in nanoseconds, help. These are the first columns. */
#define BUILT_IN_COLUMNS(X)                                                                        \
    X(CPU_TIME, "cpu_seconds", true, "CPU time")                                                   \
    X(WAIT_TIME, "wait_seconds", true, "Time spent runnable but kept off the CPU")                 \
    X(ESTIMATED_TIME, "estimated_seconds", true, "CPU time for which event counts are estimates")  \
    X(SWITCHES, "context_switches", false, "Context switches, voluntary or not")                   \
    X(FAULTS, "page_faults", false, "Page faults, minor and major")

/* Identifier and label. */
#define LOSS_REASONS(X)                                                                            \
    X(RECORDS_FULL, "records_full")                                                                \
    X(MISSED_SWITCH, "missed_switch")                                                              \
    X(MISSED_RENAME, "missed_rename")                                                              \
    X(RESTLESS_LABELS, "restless_labels")                                                          \
    X(UNKNOWN_TASK, "unknown_task")                                                                \
    X(UNKNOWN_CGROUP, "unknown_cgroup")                                                            \
    X(READ_FAILED, "read_failed")                                                                  \
    X(NOT_SCHEDULED, "not_scheduled")                                                              \
    X(COUNTER_STOPPED, "counter_stopped")                                                          \
    X(COUNTER_JUMPED, "counter_jumped")                                                            \
    X(MISSED_OVERFLOW, "missed_overflow")                                                          \
    X(THROTTLED, "throttled")                                                                      \
    X(UNSAMPLED, "unsampled")

#define AS_COLUMN(id, ...) COLUMN_##id,
#define AS_LOSS(id, ...) LOSS_##id,
enum built_in_column {
    BUILT_IN_COLUMNS(AS_COLUMN) COLUMN_FIRST_EVENT
};
enum loss_reason {
    LOSS_REASONS(AS_LOSS) LOSS_REASON_COUNT
};
#undef AS_COLUMN
#undef AS_LOSS

extern const char *const loss_reason_names[LOSS_REASON_COUNT];

constexpr int COLUMN_LIMIT = COLUMN_FIRST_EVENT + 32;
static_assert(COLUMN_LIMIT <= 64, "each has a bit in a mask");
constexpr int TASK_NAME_SIZE = TEXT_CLEAN_SIZE(15);
constexpr int CGROUP_NAME_SIZE = TEXT_CLEAN_SIZE(1023);
constexpr int NO_COLUMN = -1;
constexpr int SLOT_LIMIT = 1 << 24; /* four times the threads that Linux allows */

/* A row's guessed counts even out in a sum with this much CPU time. */
constexpr uint64_t LEAST_GUESSED_NS = 100000000;

#define SECONDS_PER_NS 1e-9
#define UNKNOWN_NAME "(unknown)"
#define OTHER_NAME "(other)"

struct snapshot_column {
    char name[EVENT_NAME_SIZE];
    char help[EVENT_SPEC_SIZE + 16];
    double scale;   /* from a count to the base unit */
    bool available; /* if not, it must not be shown */
    bool silent;    /* not counted only in that it stays at zero, as a filtered event would */
    char core_type[EVENT_PMU_SIZE]; /* empty, unless only some kinds of core count it */
};

/* An event that was asked for. */
struct snapshot_event {
    char name[EVENT_NAME_SIZE], spec[EVENT_SPEC_SIZE], pmu[EVENT_PMU_SIZE];
    int32_t column; /* NO_COLUMN if it belongs to no task or was left out */
    bool up, gauge;
    uint64_t enabled_ns, running_ns; /* summed over its counters */
};

struct snapshot_cpu {
    uint32_t id;
    bool active;
    bool overflow_accounting, sampling;
    uint64_t columns;    /* mask of those counted here */
    uint32_t incomplete; /* a bit for each event that was not counted throughout this drain */
    uint64_t overflows;
    struct cpu_description description;
};

struct snapshot_uncore {
    uint32_t event; /* index into events */
    uint32_t socket;
    char pmu[EVENT_PMU_SIZE];
    double value; /* in the base unit; not an increase if the event is a gauge */
};

enum row_flag {
    ROW_IDLE = 1 << 0,    /* only cpu and the counts mean anything */
    ROW_UNKNOWN = 1 << 1, /* no task; the names and the cgroup are UNKNOWN_NAME */
    ROW_KERNEL_THREAD = 1 << 2,
    ROW_THREAD_EXITED = 1 << 3,
    ROW_PROCESS_EXITED = 1 << 4,  /* on the rows of its last thread */
    ROW_DESCENDANT = 1 << 5,      /* of the collector, which must be a subreaper to keep orphans */
    ROW_ESTIMATED = 1 << 6,       /* its event counts are estimates */
    ROW_PROCESS_SAMPLED = 1 << 7, /* so what is `guessed` holds for its process as a whole */
};

/* One thread on one CPU under one set of labels. There may be several such rows. */
struct snapshot_row {
    uint64_t thread;                                /* a serial number, never reused */
    uint64_t thread_started_ns, process_started_ns; /* on the clock of time_ns */
    uint64_t opened_ns;                             /* when it first ran under these labels */
    uint32_t slot; /* small, from 1; another thread's once this one has departed */
    uint32_t flags;
    uint32_t unmeasured; /* a bit for each event whose zero here means that it was not counted */
    uint32_t guessed; /* and for each whose count serves in sums, but says little of this thread */
    uint32_t cpu;
    uint32_t pid, tid; /* 0 outside the agent's pid namespace */
    uint32_t uid;
    uint32_t cgroup; /* offset of its path in strings */
    char thread_name[TASK_NAME_SIZE], process_name[TASK_NAME_SIZE];
};

struct snapshot {
    uint64_t time_ns; /* CLOCK_MONOTONIC */
    uint64_t wall_ns; /* CLOCK_REALTIME, at the same moment */
    uint64_t span_ns; /* since the drain before */
    uint64_t lost[LOSS_REASON_COUNT];
    uint64_t lost_ns[LOSS_REASON_COUNT]; /* the CPU time whose counts that touched */
    uint64_t overhead_ns;                /* in the kernel programs */
    struct cpu_list unwatched;           /* online, but not among the chosen CPUs */
    VECTOR(struct snapshot_column) columns;
    VECTOR(struct snapshot_event) events;
    VECTOR(struct snapshot_cpu) cpus; /* those that have been online, in order */
    VECTOR(struct snapshot_uncore) uncore;
    VECTOR(struct snapshot_row) rows;
    VECTOR(uint64_t) counts;   /* for each row, one for each column */
    VECTOR(uint32_t) departed; /* slots of threads that will have no more rows */
    VECTOR(char) strings;      /* starts with UNKNOWN_NAME */
};

/* Starts with the built-in columns and no rows. */
void snapshot_init(struct snapshot *snapshot);
void snapshot_destroy(struct snapshot *snapshot);

/* Empties it for the next drain, keeping the columns and events. */
void snapshot_reset(struct snapshot *snapshot);

/* Returns its offset. */
uint32_t snapshot_add_string(struct snapshot *snapshot, const char *text);
void snapshot_add_row(struct snapshot *snapshot, const struct snapshot_row *row,
                      const uint64_t *counts);

/* Whether every index in it leads somewhere, which consumers rely on. */
bool snapshot_is_sound(const struct snapshot *snapshot);

/* Names them in the log, unless there are none. */
void snapshot_log_unwatched(const struct cpu_list *unwatched);

/* The mask of the columns in which the row has a true count, be it zero. */
static inline uint64_t snapshot_measured(const struct snapshot_row *row)
{
    return ~((uint64_t)row->unmeasured << COLUMN_FIRST_EVENT);
}

/* The mask of the events whose counts are only guesses for the row's process. */
static inline uint32_t snapshot_guessed_of_process(const struct snapshot_row *row)
{
    return row->flags & ROW_PROCESS_SAMPLED ? 0 : row->guessed;
}

static inline const uint64_t *snapshot_counts(const struct snapshot *snapshot, size_t row)
{
    return &snapshot->counts.items[row * snapshot->columns.count];
}

static inline const char *snapshot_cgroup(const struct snapshot *snapshot,
                                          const struct snapshot_row *row)
{
    return &snapshot->strings.items[row->cgroup];
}

/* The row's label in the comm scope, where kernel threads drop the part from '/' on. */
void snapshot_row_comm(const struct snapshot_row *row, char comm[TASK_NAME_SIZE]);
