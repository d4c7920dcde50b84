/* What holds for a whole stretch of time: its columns, and the machine's figures. */
#pragma once

#include "event/ratio.h"
#include "snapshot/snapshot.h"

constexpr int UNCORE_LIMIT = 32;

/* What something used. */
struct tally {
    uint64_t measured, missed; /* masks of the columns that some row measured, or some CPU lacked */
    uint32_t processes;        /* that were last seen here */
    uint32_t marks;
    uint32_t of_thread, of_process; /* masks of the events that are more than guesses for those */
    uint64_t counts[];
};

enum tally_mark {
    MARK_RAN = 1 << 0,
    MARK_PROCESS_STARTED = 1 << 1,
    MARK_PROCESS_ENDED = 1 << 2,
    MARK_THREAD_STARTED = 1 << 3,
    MARK_THREAD_ENDED = 1 << 4,
    MARK_ESTIMATED = 1 << 5,
};

/* Room for a tally of any frame. */
struct tally_room {
    alignas(struct tally) char bytes[sizeof(struct tally) + COLUMN_LIMIT * sizeof(uint64_t)];
};

#define tally_in(room) ((struct tally *)(room).bytes)

struct frame_column {
    char name[EVENT_NAME_SIZE], spec[EVENT_SPEC_SIZE];
    double scale;
    bool available;           /* from start to end; if not, it must not be shown */
    bool interrupted, silent; /* the two reasons why not */
};

struct frame_uncore {
    char name[EVENT_NAME_SIZE];
    double value; /* over all sockets; a gauge's latest */
    bool gauge;
    bool whole; /* counted from start to end */
};

struct frame {
    uint64_t start_ns, span_ns;
    uint64_t wall_ns; /* the time of day at its end */
    struct frame_column columns[COLUMN_LIMIT];
    size_t column_count;
    struct ratio ratios[RATIO_LIMIT];
    size_t ratio_count;

    char model[CPU_MODEL_SIZE];
    uint32_t cpu_count;
    struct cpu_list unwatched;
    struct tally_room busy;             /* every task, chosen or not */
    uint32_t processes, started, ended; /* of the chosen ones */
    uint64_t lost[LOSS_REASON_COUNT];
    struct frame_uncore uncore[UNCORE_LIMIT];
    size_t uncore_count;
};

/* Makes it an empty frame, with the snapshot's columns, that starts where the snapshot ends. */
void frame_begin(struct frame *frame, const struct snapshot *snapshot);
bool frame_has_columns_of(const struct frame *frame, const struct snapshot *snapshot);

/* Takes all but the rows. */
void frame_extend(struct frame *frame, const struct snapshot *snapshot);
bool frame_has_ratio(const struct frame *frame, size_t ratio);
double frame_seconds(const struct frame *frame);

static inline size_t tally_size(const struct frame *frame)
{
    return sizeof(struct tally) + frame->column_count * sizeof(uint64_t);
}

void tally_add(const struct frame *frame, struct tally *sum, const struct tally *part);

/* The mask of the columns that are more than guesses, if the tally is of one thread or of more. */
uint64_t tally_sure_columns(const struct tally *tally, bool is_of_thread);

/* In the column's base unit; NAN if it was not counted. */
double tally_value(const struct frame *frame, const struct tally *tally, size_t column);
/* NAN if there is nothing to divide by. */
double tally_ratio(const struct frame *frame, const struct tally *tally, size_t ratio);
bool tally_is_estimate(const struct tally *tally, size_t column);
