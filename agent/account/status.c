#include "account/status.h"

#include <stdio.h>
#include <string.h>

#include "base/log.h"

#define BUILT_IN_MASK ((UINT64_C(1) << COLUMN_FIRST_EVENT) - 1)

void status_describe_events(struct snapshot *snapshot, const struct event_list *list,
                            const struct counter_plan *plan)
{
    for (size_t i = 0; i < list->count; i++) {
        const struct event *event = &list->items[i];
        struct snapshot_event *shown = snapshot_extend(&snapshot->events, 1);

        *shown = (struct snapshot_event){.column = NO_COLUMN, .gauge = event->gauge};
        memcpy(shown->name, event->name, sizeof(shown->name));
        memcpy(shown->spec, event->spec, sizeof(shown->spec));
        for (size_t j = 0; j < event->encoding_count; j++) {
            size_t used = strlen(shown->pmu);

            if (used + strlen(event->encodings[j].pmu) + 1 < sizeof(shown->pmu))
                stpcpy(stpcpy(shown->pmu + used, j ? "," : ""), event->encodings[j].pmu);
        }
        if (!plan->usable[i] || event->kind == EVENT_UNCORE)
            continue;

        shown->column = (int32_t)snapshot->columns.count;

        struct snapshot_column *column = snapshot_extend(&snapshot->columns, 1);

        *column = (struct snapshot_column){.scale = event->scale};
        memcpy(column->name, event->name, sizeof(column->name));
        snprintf(column->help, sizeof(column->help), "The event %s", event->spec);
    }
}

static void add_coverage(struct snapshot_event *event, const struct coverage *coverage)
{
    event->enabled_ns += coverage->recent.enabled_ns;
    event->running_ns += coverage->recent.running_ns;
}

static void report_cpu(struct snapshot *snapshot, const struct counted_cpu *cpu,
                       const struct cpu_description *description)
{
    *snapshot_extend(&snapshot->cpus, 1) = (struct snapshot_cpu){
        .id = cpu->id,
        .active = cpu->online,
        .overflow_accounting = cpu->deferred != 0,
        .columns = BUILT_IN_MASK | (uint64_t)cpu_events_up(cpu) << COLUMN_FIRST_EVENT,
        .overflows = cpu->flushed ? cpu->new_overflows : 0,
        .description = *description,
    };
    if (!cpu->flushed)
        return;
    snapshot->overhead_ns += cpu->overhead_ns;
    for (size_t reason = 0; reason < LOSS_REASON_COUNT; reason++)
        snapshot->lost[reason] += cpu->lost[reason];
    for (size_t i = 0; i < snapshot->events.count; i++) {
        struct snapshot_event *event = &snapshot->events.items[i];

        if (event->column != NO_COLUMN)
            add_coverage(event, &cpu->coverage[event->column - COLUMN_FIRST_EVENT]);
    }
}

/* A socket may have several counters of one PMU, one for each die. */
static void report_uncore(struct snapshot *snapshot, uint32_t event, struct uncore_counter *counter)
{
    struct snapshot_uncore reading = {.event = event, .socket = counter->socket};
    int result = uncore_counter_read(counter, &reading.value);

    add_coverage(&snapshot->events.items[event], &counter->coverage);
    if (result < 0) {
        snapshot->lost[LOSS_NOT_SCHEDULED]++;
        return;
    }
    snapshot->events.items[event].up = true;
    memcpy(reading.pmu, counter->encoding->pmu, sizeof(reading.pmu));
    for (size_t i = snapshot->uncore.count; i-- > 0;) {
        struct snapshot_uncore *other = &snapshot->uncore.items[i];

        if (other->event != event || strcmp(other->pmu, reading.pmu) != 0)
            break;
        if (other->socket == reading.socket) {
            other->value += reading.value;
            return;
        }
    }
    *snapshot_extend(&snapshot->uncore, 1) = reading;
}

static bool is_starved_anywhere(const struct counted_cpu *cpus, size_t count, int32_t column)
{
    for (size_t i = 0; i < count; i++)
        if (!cpus[i].wants_counters &&
            coverage_is_starved(&cpus[i].coverage[column - COLUMN_FIRST_EVENT]))
            return true;
    return false;
}

void status_report(struct snapshot *snapshot, const struct event_list *list,
                   const struct counted_cpu *cpus, size_t cpu_count,
                   const struct cpu_description *descriptions, struct uncore *uncore)
{
    uint64_t counted = 0;

    for (size_t i = 0; i < cpu_count; i++) {
        if (!cpus[i].was_ever_online)
            continue;
        report_cpu(snapshot, &cpus[i], &descriptions[cpus[i].id]);
        counted |= snapshot->cpus.items[snapshot->cpus.count - 1].columns;
    }
    for (size_t i = 0; i < snapshot->events.count; i++) {
        struct snapshot_event *event = &snapshot->events.items[i];

        event->up = event->column != NO_COLUMN && counted >> event->column & 1;
        if (event->column == NO_COLUMN)
            continue;

        bool starved = !event->up && is_starved_anywhere(cpus, cpu_count, event->column);

        if (starved && !event->starved)
            log_message("%s never gets a counter: the NMI watchdog or another user holds what it "
                        "needs; free a counter, or make its group smaller",
                        event->spec);
        event->starved = starved;
        snapshot->columns.items[event->column].counted = event->up;
    }
    for (size_t i = 0; i < uncore->count; i++)
        report_uncore(snapshot, (uint32_t)(uncore->counters[i].event - list->items),
                      &uncore->counters[i]);
}
