#include "top/frame.h"

#include <math.h>

const char *const frame_scope_names[] = {"process", "thread", "comm", "cgroup", "cpu"};

struct row_key {
    uint32_t id, tid;
    char name[CGROUP_NAME_SIZE];
};

static void make_key(enum frame_scope scope, const struct snapshot *snapshot,
                     const struct snapshot_row *row, struct row_key *key)
{
    const char *name = scope == BY_THREAD ? row->thread_name : row->process_name;

    key->id = scope == BY_PROCESS || scope == BY_THREAD ? row->pid : 0;
    key->tid = scope == BY_THREAD ? row->tid : 0;
    if (scope == BY_COMM) {
        snapshot_row_comm(row, key->name);
        return;
    }
    if (scope == BY_CGROUP)
        name = snapshot_cgroup(snapshot, row);
    if (scope == BY_CPU) {
        key->id = row->cpu;
        name = row->flags & ROW_IDLE ? "idle" : "busy";
    }
    memccpy(key->name, name, '\0', sizeof(key->name));
}

static struct frame_row *find_or_add(struct frame *frame, const struct row_key *key)
{
    size_t size = offsetof(struct row_key, name) + strlen(key->name) + 1;
    struct frame_row *row;

    HASH_FIND(hh, frame->rows, key, size, row);
    if (!row) {
        row = memory_new(1, sizeof(*row) + size);
        memcpy((char *)row + offsetof(struct frame_row, id), key, size);
        HASH_ADD_KEYPTR(hh, frame->rows, &row->id, size, row);
    }
    return row;
}

static void take_columns(struct frame *frame, const struct snapshot *snapshot)
{
    const char *names[COLUMN_LIMIT];

    frame->column_count = snapshot->columns.count;
    for (size_t i = 0; i < frame->column_count; i++) {
        frame->columns[i] = snapshot->columns.items[i];
        names[i] = frame->columns[i].counted ? frame->columns[i].name : "";
    }
    frame->ratio_count = ratios_find(names, frame->column_count, frame->ratios);
}

void frame_add(struct frame *frame, const struct snapshot *snapshot)
{
    take_columns(frame, snapshot);
    frame->span_ns += snapshot->span_ns;
    for (size_t i = 0; i < snapshot->rows.count; i++) {
        const uint64_t *counts = snapshot_counts(snapshot, i);
        struct row_key key;

        if (snapshot->rows.items[i].flags & ROW_IDLE && frame->scope != BY_CPU)
            continue;
        make_key(frame->scope, snapshot, &snapshot->rows.items[i], &key);

        struct frame_row *row = find_or_add(frame, &key);

        for (size_t column = 0; column < frame->column_count; column++)
            row->counts[column] += counts[column];
    }
}

static int by_falling_time(const struct frame_row *a, const struct frame_row *b)
{
    return (a->counts[COLUMN_CPU_TIME] < b->counts[COLUMN_CPU_TIME]) -
           (a->counts[COLUMN_CPU_TIME] > b->counts[COLUMN_CPU_TIME]);
}

void frame_sort(struct frame *frame)
{
    HASH_SORT(frame->rows, by_falling_time);
}

void frame_clear(struct frame *frame)
{
    table_destroy(frame->rows, free);
    frame->span_ns = 0;
}

double frame_value(const struct frame *frame, const struct frame_row *row, size_t column)
{
    return (double)row->counts[column] * frame->columns[column].scale;
}

double frame_ratio(const struct frame *frame, const struct frame_row *row, size_t ratio)
{
    const struct ratio *which = &frame->ratios[ratio];
    double denominator = frame_value(frame, row, which->denominator);

    return denominator > 0 ? which->factor * frame_value(frame, row, which->numerator) / denominator
                           : NAN;
}
