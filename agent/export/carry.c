#include "export/carry.h"

static const struct snapshot_event *find_event(const struct snapshot *snapshot, const char *name)
{
    for (size_t i = 0; i < snapshot->events.count; i++)
        if (strcmp(snapshot->events.items[i].name, name) == 0)
            return &snapshot->events.items[i];
    return nullptr;
}

static void carry_cpu(struct cpu_totals *cpu, const int32_t *sources, size_t columns)
{
    struct cpu_totals old = *cpu;

    *cpu = (struct cpu_totals){.overflows = old.overflows};
    for (size_t column = 0; column < columns; column++) {
        if (sources[column] == NO_COLUMN)
            continue;
        cpu->columns |= (old.columns >> sources[column] & 1) << column;
        cpu->busy[column] = old.busy[sources[column]];
        cpu->idle[column] = old.idle[sources[column]];
    }
}

static void carry_uncore(struct totals *totals, const struct snapshot *next)
{
    size_t kept = 0;

    for (size_t i = 0; i < totals->uncore.count; i++) {
        struct snapshot_uncore total = totals->uncore.items[i];
        const struct snapshot_event *event =
            find_event(next, totals->latest->events.items[total.event].name);

        if (!event)
            continue;
        total.event = (uint32_t)(event - next->events.items);
        totals->uncore.items[kept++] = total;
    }
    totals->uncore.count = kept;
}

void totals_carry_over(struct totals *totals, const struct snapshot *next)
{
    struct event_totals *events = memory_new(next->events.count, sizeof(*events));
    int32_t sources[COLUMN_LIMIT];

    for (int32_t column = 0; column < COLUMN_LIMIT; column++)
        sources[column] = column < COLUMN_FIRST_EVENT ? column : NO_COLUMN;
    for (size_t i = 0; i < next->events.count; i++) {
        const struct snapshot_event *event = &next->events.items[i];
        const struct snapshot_event *old = find_event(totals->latest, event->name);

        if (old)
            events[i] = totals->events.items[old - totals->latest->events.items];
        if (old && event->column != NO_COLUMN)
            sources[event->column] = old->column;
    }
    free(totals->events.items);
    totals->events.items = events;
    totals->events.count = totals->events.capacity = next->events.count;
    for (enum scope_kind kind = 0; kind < SCOPE_COUNT; kind++)
        scope_change_columns(&totals->scopes[kind], sources, next->columns.count);
    for (size_t i = 0; i < totals->cpus.count; i++)
        carry_cpu(&totals->cpus.items[i], sources, next->columns.count);
    carry_uncore(totals, next);
}
