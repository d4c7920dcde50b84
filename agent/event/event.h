/* Events: what to ask of the kernel, resolved from perf's syntax. Nothing here opens a counter,
 * logs or exits. */
#pragma once

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

#include "base/cpu_list.h"
#include "base/error.h"
#include "snapshot/descriptions.h"

enum event_kind {
    EVENT_HARDWARE,     /* takes a counter of a core PMU */
    EVENT_SOFTWARE,     /* counted by the kernel */
    EVENT_CLOCK,        /* cpu-clock and task-clock, in nanoseconds */
    EVENT_TRACEPOINT,   /* refuses overflow programs */
    EVENT_FREE_RUNNING, /* per CPU, but with no counter to share and no interrupt: msr/tsc/ */
    EVENT_UNCORE,       /* belongs to no task */
};

/* An event as one PMU spells it. */
struct event_encoding {
    char pmu[EVENT_PMU_SIZE];
    uint32_t type;
    uint64_t config, config1, config2;
    struct cpu_list cpus; /* where it opens; every bit is set if the PMU names none */
};

struct event {
    char name[EVENT_NAME_SIZE]; /* as in metrics and JSON, with any unit: cpu_clock_seconds */
    char spec[EVENT_SPEC_SIZE]; /* as typed */
    enum event_kind kind;
    bool optional; /* from a preset: left out, not an error, where it cannot be counted */
    bool gauge;    /* sysfs .snapshot */
    bool exclude_user, exclude_kernel, exclude_hv;
    bool exclude_host, exclude_guest, exclude_idle;
    uint8_t precise_ip;
    double scale;      /* from a count to the base unit; 1 for plain counts */
    uint32_t group;    /* events with one number are scheduled together; they are adjacent */
    bool group_fixed;  /* the user wrote the braces, so the group may not be split */
    uint32_t position; /* in the list as typed, which grouping may have changed */
    struct event_encoding *encodings; /* one per PMU; none if this machine lacks the event */
    size_t encoding_count;
    char lacking[256]; /* why there is no encoding */
};

struct event_list {
    struct event *items;
    size_t count;
    size_t built_in_count; /* how many were dropped for naming a built-in count */
};

/* Resolves `count` comma-separated lists, or the default one if there are none. `sysfs` is NULL
 * for /sys. Events that name a built-in count, and repeats, are dropped. */
int event_list_parse(struct event_list *list, const char *const *texts, size_t count,
                     const char *sysfs, struct error *error);

enum event_use {
    EVENTS_ACCOUNTED, /* beside the built-in counts */
    EVENTS_COUNTED,   /* without them, so page-faults and context-switches stay */
    EVENTS_SAMPLED,   /* the same, and more modifiers have a meaning */
};

/* The same, for this machine. */
int event_list_parse_for(enum event_use use, struct event_list *list, const char *const *texts,
                         size_t count, struct error *error);
void event_list_destroy(struct event_list *list);

/* NULL if the event does not open on that CPU. */
const struct event_encoding *event_encoding_on(const struct event *event, uint32_t cpu);

/* NULL if the event has none for that PMU. */
const struct event_encoding *event_encoding_for(const struct event *event, const char *pmu);

/* Keeps a copy, unless the event has an encoding for that PMU already. */
int event_add_encoding(struct event *event, const struct event_encoding *encoding,
                       struct error *error);

/* Zeroes `attr`, then sets what identifies the event. */
void event_fill_attr(const struct event *event, const struct event_encoding *encoding,
                     struct perf_event_attr *attr);
