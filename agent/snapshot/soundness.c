/* Checks a snapshot that came from another process. */
#include <math.h>
#include <string.h>

#include "snapshot/snapshot.h"

static bool columns_are_sound(const struct snapshot *snapshot)
{
    bool sound =
        snapshot->columns.count >= COLUMN_FIRST_EVENT && snapshot->columns.count <= COLUMN_LIMIT;

    for (size_t i = 0; sound && i < snapshot->columns.count; i++) {
        const struct snapshot_column *column = &snapshot->columns.items[i];

        sound = isfinite(column->scale) && column->scale > 0;
    }
    return sound;
}

static bool events_are_sound(const struct snapshot *snapshot)
{
    bool sound = snapshot->events.count <= EVENT_LIST_LIMIT;

    for (size_t i = 0; sound && i < snapshot->events.count; i++) {
        const struct snapshot_event *event = &snapshot->events.items[i];

        sound = (event->column == NO_COLUMN || (event->column >= COLUMN_FIRST_EVENT &&
                                                event->column < (int32_t)snapshot->columns.count));
    }
    for (size_t i = 0; sound && i < snapshot->uncore.count; i++) {
        const struct snapshot_uncore *reading = &snapshot->uncore.items[i];

        sound = reading->event < snapshot->events.count && isfinite(reading->value);
    }
    return sound;
}

/* Fills `listed`. */
static bool cpus_are_sound(const struct snapshot *snapshot, struct cpu_list *listed)
{
    for (size_t i = 0; i < snapshot->cpus.count; i++) {
        const struct snapshot_cpu *cpu = &snapshot->cpus.items[i];

        if (cpu->id >= CPU_LIMIT || (i > 0 && cpu->id <= cpu[-1].id) ||
            cpu_list_has(&snapshot->unwatched, cpu->id))
            return false;
        cpu_list_add(listed, cpu->id);
    }
    return true;
}

static bool rows_are_sound(const struct snapshot *snapshot, const struct cpu_list *cpus)
{
    bool sound = snapshot->counts.count == snapshot->rows.count * snapshot->columns.count &&
                 snapshot->strings.count && !snapshot->strings.items[snapshot->strings.count - 1];

    for (size_t i = 0; sound && i < snapshot->rows.count; i++) {
        const struct snapshot_row *row = &snapshot->rows.items[i];

        sound = row->cpu < CPU_LIMIT && cpu_list_has(cpus, row->cpu) && row->slot < SLOT_LIMIT &&
                row->cgroup < snapshot->strings.count &&
                strnlen(snapshot_cgroup(snapshot, row), CGROUP_NAME_SIZE) < CGROUP_NAME_SIZE;
    }
    for (size_t i = 0; sound && i < snapshot->departed.count; i++)
        sound = snapshot->departed.items[i] < SLOT_LIMIT;
    return sound;
}

bool snapshot_is_sound(const struct snapshot *snapshot)
{
    struct cpu_list cpus = {};

    return columns_are_sound(snapshot) && events_are_sound(snapshot) &&
           cpus_are_sound(snapshot, &cpus) && rows_are_sound(snapshot, &cpus);
}
