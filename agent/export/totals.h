/* The sums of all snapshots so far, by scope. */
#pragma once

#include "base/options.h"
#include "export/scope.h"

enum scope_kind {
    SCOPE_PROCESS,
    SCOPE_THREAD,
    SCOPE_COMM,
    SCOPE_CGROUP,
    SCOPE_COUNT,
};

extern const char *const scope_names[SCOPE_COUNT];

struct export_settings {
    uint64_t max_series[SCOPE_COUNT];
    struct option_strings threads_of;
    uint64_t max_new_series; /* an hour */
    uint64_t min_age_ns, retain_ns;
};

extern const struct option_spec export_options[];

struct cpu_totals {
    uint64_t columns; /* mask of those ever counted here */
    total_t overflows;
    struct tracked_total busy[COLUMN_LIMIT], idle[COLUMN_LIMIT];
};

struct event_totals {
    total_t enabled_ns, running_ns;
};

struct totals {
    const struct export_settings *settings;
    const struct snapshot *latest; /* borrowed, for the columns, events and CPUs */
    struct scope scopes[SCOPE_COUNT];
    VECTOR(struct holder) holders;  /* by slot */
    VECTOR(struct cpu_totals) cpus; /* by id */
    VECTOR(struct event_totals) events;
    VECTOR(struct snapshot_uncore) uncore;
    struct tracked_total lost[LOSS_REASON_COUNT], lost_ns[LOSS_REASON_COUNT];
    total_t kernel_overhead_ns;
    struct tracked_total overhead_ns; /* that and our processes' time, as of the last page */
    struct tracked_total uptime_ns;
};

/* Borrows the settings. */
void totals_init(struct totals *totals, const struct export_settings *settings, size_t columns);
void totals_configure(struct totals *totals, const struct export_settings *settings);
void totals_destroy(struct totals *totals);

/* The snapshot must stay valid until the next one is added. */
void totals_add(struct totals *totals, const struct snapshot *snapshot);

/* Prepares a scrape, which must then be sent. */
void totals_publish(struct totals *totals);
