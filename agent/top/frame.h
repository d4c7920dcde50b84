/* The snapshots of a stretch of time, summed into the rows of one scope. */
#pragma once

#include "account/snapshot.h"
#include "base/table.h"
#include "event/ratio.h"

enum frame_scope {
    BY_PROCESS,
    BY_THREAD,
    BY_COMM,
    BY_CGROUP,
    BY_CPU,
    FRAME_SCOPE_COUNT,
};

extern const char *const frame_scope_names[FRAME_SCOPE_COUNT];

struct frame_row {
    uint64_t counts[COLUMN_LIMIT];
    UT_hash_handle hh;
    uint32_t id;  /* pid or CPU */
    uint32_t tid; /* in the thread scope */
    char name[];  /* comm, cgroup path, or the CPU's state */
};

struct frame {
    enum frame_scope scope;
    uint64_t span_ns;
    struct frame_row *rows;
    struct snapshot_column columns[COLUMN_LIMIT];
    size_t column_count;
    struct ratio ratios[RATIO_LIMIT];
    size_t ratio_count;
};

void frame_add(struct frame *frame, const struct snapshot *snapshot);

/* Puts the busiest rows first. */
void frame_sort(struct frame *frame);
void frame_clear(struct frame *frame);

/* In the column's base unit. */
double frame_value(const struct frame *frame, const struct frame_row *row, size_t column);

/* NAN if there is nothing to divide by. */
double frame_ratio(const struct frame *frame, const struct frame_row *row, size_t ratio);
