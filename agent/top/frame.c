#include "top/frame.h"

#include <math.h>
#include <string.h>

void frame_begin(struct frame *frame, const struct snapshot *snapshot)
{
    const char *names[COLUMN_LIMIT];

    memset(frame, 0, sizeof(*frame));
    frame->start_ns = snapshot->time_ns;
    frame->column_count = snapshot->columns.count;
    for (size_t i = 0; i < frame->column_count; i++) {
        struct frame_column *column = &frame->columns[i];

        names[i] = memcpy(column->name, snapshot->columns.items[i].name, sizeof(column->name));
        column->scale = snapshot->columns.items[i].scale;
        column->available = true;
    }
    for (size_t i = 0; i < snapshot->events.count; i++) {
        const struct snapshot_event *event = &snapshot->events.items[i];

        if (event->column != NO_COLUMN)
            memcpy(frame->columns[event->column].spec, event->spec, sizeof(event->spec));
    }
    frame->ratio_count = ratios_find(names, frame->column_count, frame->ratios);
}

bool frame_has_columns_of(const struct frame *frame, const struct snapshot *snapshot)
{
    bool same = frame->column_count == snapshot->columns.count;

    for (size_t i = 0; same && i < frame->column_count; i++)
        same = strcmp(frame->columns[i].name, snapshot->columns.items[i].name) == 0;
    return same;
}

static struct frame_uncore *find_uncore(struct frame *frame, const struct snapshot_event *event)
{
    for (size_t i = 0; i < frame->uncore_count; i++)
        if (strcmp(frame->uncore[i].name, event->name) == 0)
            return &frame->uncore[i];
    if (frame->uncore_count == UNCORE_LIMIT)
        return nullptr;

    struct frame_uncore *uncore = &frame->uncore[frame->uncore_count++];

    memcpy(uncore->name, event->name, sizeof(uncore->name));
    uncore->gauge = event->gauge;
    /* One that turns up late has missed some of the frame. */
    uncore->whole = !frame->span_ns;
    return uncore;
}

static void extend_uncore(struct frame *frame, const struct snapshot *snapshot)
{
    uint64_t present = 0;

    for (size_t i = 0; i < snapshot->uncore.count; i++) {
        const struct snapshot_uncore *reading = &snapshot->uncore.items[i];
        struct frame_uncore *uncore = find_uncore(frame, &snapshot->events.items[reading->event]);

        if (!uncore)
            continue;

        uint64_t bit = UINT64_C(1) << (uncore - frame->uncore);

        uncore->value = reading->value + (uncore->gauge && !(present & bit) ? 0 : uncore->value);
        present |= bit;
    }
    for (size_t i = 0; i < frame->uncore_count; i++)
        frame->uncore[i].whole &= present >> i & 1;
}

void frame_extend(struct frame *frame, const struct snapshot *snapshot)
{
    extend_uncore(frame, snapshot);
    frame->span_ns += snapshot->span_ns;
    frame->wall_ns = snapshot->wall_ns;
    for (size_t i = 0; i < frame->column_count; i++) {
        const struct snapshot_column *latest = &snapshot->columns.items[i];
        struct frame_column *column = &frame->columns[i];

        /* An event that has begun to count was not filtered, so its zeros until then were true. */
        column->silent = latest->silent;
        column->interrupted |= !latest->available && !latest->silent;
        column->available = !column->interrupted && !column->silent;
    }
    cpu_list_for_each (cpu, &snapshot->unwatched)
        cpu_list_add(&frame->unwatched, cpu);
    for (size_t i = 0; i < LOSS_REASON_COUNT; i++)
        frame->lost[i] += snapshot->lost[i];
    frame->cpu_count = 0;
    for (size_t i = 0; i < snapshot->cpus.count; i++) {
        const struct snapshot_cpu *cpu = &snapshot->cpus.items[i];

        frame->cpu_count += cpu->active;
        if (!frame->model[0])
            memcpy(frame->model, cpu->description.model, sizeof(frame->model));
    }
}

bool frame_has_ratio(const struct frame *frame, size_t ratio)
{
    return frame->columns[frame->ratios[ratio].numerator].available &&
           frame->columns[frame->ratios[ratio].denominator].available;
}

double frame_seconds(const struct frame *frame)
{
    return (double)frame->span_ns * SECONDS_PER_NS;
}

void tally_add(const struct frame *frame, struct tally *sum, const struct tally *part)
{
    sum->measured |= part->measured;
    sum->missed |= part->missed;
    sum->processes += part->processes;
    sum->marks |= part->marks;
    sum->of_thread |= part->of_thread;
    sum->of_process |= part->of_process;
    for (size_t i = 0; i < frame->column_count; i++)
        sum->counts[i] += part->counts[i];
}

uint64_t tally_sure_columns(const struct tally *tally, bool is_of_thread)
{
    uint32_t guessed = ~(is_of_thread ? tally->of_thread : tally->of_process);

    if (tally->counts[COLUMN_CPU_TIME] >= LEAST_GUESSED_NS)
        return UINT64_MAX;
    return ~((uint64_t)guessed << COLUMN_FIRST_EVENT);
}

double tally_value(const struct frame *frame, const struct tally *tally, size_t column)
{
    if (!frame->columns[column].available ||
        (tally->marks & MARK_RAN && !(tally->measured >> column & 1)))
        return NAN;
    return (double)tally->counts[column] * frame->columns[column].scale;
}

double tally_ratio(const struct frame *frame, const struct tally *tally, size_t ratio)
{
    const struct ratio *which = &frame->ratios[ratio];
    double denominator = tally_value(frame, tally, which->denominator);

    /* Both terms must cover the same CPUs. */
    if (!(denominator > 0) ||
        (tally->missed >> which->numerator ^ tally->missed >> which->denominator) & 1)
        return NAN;
    return which->factor * tally_value(frame, tally, which->numerator) / denominator;
}

bool tally_is_estimate(const struct tally *tally, size_t column)
{
    return column >= COLUMN_FIRST_EVENT &&
           (tally->marks & MARK_ESTIMATED || tally->missed >> column & 1);
}
