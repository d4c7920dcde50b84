/* Whatever can be a row: a process, thread, name, cgroup or CPU. It outlives frames, and so carries
 * the row's history and lets the live view follow it. */
#pragma once

#include <stdint.h>

#include "base/hash.h"

enum top_scope {
    BY_PROCESS,
    BY_THREAD,
    BY_COMM,
    BY_CGROUP,
    BY_CPU,
    TOP_SCOPE_COUNT,
};

extern const char *const top_scope_names[TOP_SCOPE_COUNT];

constexpr int HISTORY_FRAMES = 60;

/* One frame of history: the CPUs kept busy, and the terms of the frame's first ratio. */
struct sample {
    float cpus, numerator, denominator;
};

struct subject_id {
    uint64_t started_ns; /* tells apart the users of one pid */
    uint32_t number;     /* pid or CPU */
    uint32_t tid;
};

struct subject {
    uint64_t gathering; /* the table's, when `row` was set */
    uint32_t row;
    uint32_t holders;
    uint64_t latest_frame;
    struct sample latest;
    enum top_scope scope;
    struct sample *past;    /* a ring, made only once it has run in a second frame */
    struct subject *parent; /* of a cgroup */
    UT_hash_handle hh;
    struct subject_id id;
    char name[]; /* comm, cgroup path, or the CPU's state */
};

struct subjects {
    struct subject *of[TOP_SCOPE_COUNT];
};

/* Valid until the next sweep, or for as long as it is held. */
struct subject *subjects_get(struct subjects *subjects, enum top_scope scope, struct subject_id id,
                             const char *name);

/* Both accept NULL. */
struct subject *subject_hold(struct subject *subject);
void subject_release(struct subjects *subjects, struct subject *subject);

/* Forgets the names and cgroups that nothing holds and that have no history left. */
void subjects_sweep(struct subjects *subjects, uint64_t frame);
void subjects_destroy(struct subjects *subjects);

/* Adds to the history of the subject and of its ancestors. */
void subject_record(struct subject *subject, uint64_t frame, struct sample sample);
struct sample subject_recall(const struct subject *subject, uint64_t frame);
