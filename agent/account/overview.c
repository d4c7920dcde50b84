#include "account/overview.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"

#define BUILT_IN_MASK ((UINT64_C(1) << COLUMN_FIRST_EVENT) - 1)
#define NOTABLE_SILENCE_NS NS_PER_MS /* of CPU time, since idle CPUs count nothing either */

void overview_describe_events(struct snapshot *snapshot, const struct event_list *list,
                              const struct counter_plan *plan)
{
    for (size_t i = 0; i < list->count; i++) {
        const struct event *event = &list->items[i];
        struct snapshot_event *shown = vector_extend(&snapshot->events, 1);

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

        struct snapshot_column *column = vector_extend(&snapshot->columns, 1);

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

/* An estimate of the CPU time that a CPU's losses touched, where no row tells. */
static uint64_t time_lost(const struct watched_cpu *cpu, enum loss_reason reason)
{
    uint64_t times = cpu->lost[reason];

    if (!times)
        return 0;
    switch (reason) {
    case LOSS_READ_FAILED:
    case LOSS_COUNTER_JUMPED:
        return cpu->busy_ns / cpu->stints * MIN(times, cpu->stints);
    case LOSS_THROTTLED:
        return MIN(cpu->busy_ns, NS_PER_SECOND / clock_ticks_per_second());
    case LOSS_NOT_SCHEDULED:
    case LOSS_COUNTER_STOPPED:
    case LOSS_MISSED_OVERFLOW:
        return cpu->busy_ns;
    case LOSS_UNSAMPLED:
        return cpu->unexplained_ns;
    default:
        return 0;
    }
}

static void report_cpu(struct snapshot *snapshot, const struct watched_cpu *cpu,
                       const struct cpu_description *description)
{
    *vector_extend(&snapshot->cpus, 1) = (struct snapshot_cpu){
        .id = cpu->id,
        .active = cpu->online,
        .overflow_accounting = cpu->deferred != 0,
        .sampling = cpu->budget.exceeded && cpu->counters.open,
        .columns = BUILT_IN_MASK | (uint64_t)cpu_events_up(cpu) << COLUMN_FIRST_EVENT,
        .incomplete = cpu->flushed ? cpu->incomplete : 0,
        .overflows = cpu->flushed ? cpu->new_overflows : 0,
        .description = *description,
    };
    if (!cpu->flushed)
        return;
    snapshot->overhead_ns += cpu->overhead_ns;
    for (enum loss_reason reason = 0; reason < LOSS_REASON_COUNT; reason++) {
        snapshot->lost[reason] += cpu->lost[reason];
        snapshot->lost_ns[reason] += time_lost(cpu, reason);
    }
    for (size_t i = 0; i < snapshot->events.count; i++) {
        struct snapshot_event *event = &snapshot->events.items[i];

        if (event->column != NO_COLUMN)
            add_coverage(event, &cpu->coverage[event->column - COLUMN_FIRST_EVENT]);
    }
}

void overview_add_cpus(struct snapshot *snapshot, const struct watched_cpu *cpus, size_t cpu_count,
                       const struct cpu_description *descriptions)
{
    for (size_t i = 0; i < cpu_count; i++)
        if (cpus[i].was_ever_online)
            report_cpu(snapshot, &cpus[i], &descriptions[cpus[i].id]);
    if (snapshot->lost[LOSS_MISSED_OVERFLOW])
        log_message("a counter's interrupts have stopped coming, so its CPU's hardware events are "
                    "read at every switch from now on");
}

/* One event on all CPUs. */
struct event_survey {
    bool up, starved, lacking; /* each on some CPU */
    bool rose;                 /* at all, during this drain */
    uint64_t busy_ns;          /* of the CPUs that it is up on */
};

static struct event_survey survey_event(const struct watched_cpu *cpus, size_t cpu_count,
                                        uint32_t index)
{
    struct event_survey survey = {};

    for (const struct watched_cpu *cpu = cpus; cpu < cpus + cpu_count; cpu++) {
        const struct coverage *coverage = &cpu->coverage[index];
        bool up = cpu->counters.open & 1U << index && coverage_is_up(coverage);

        survey.up |= up;
        survey.starved |= !cpu->wants_counters && coverage_is_starved(coverage);
        survey.lacking |= cpu->counters.lacking >> index & 1;
        survey.rose |= cpu->flushed && coverage->recent.count;
        survey.busy_ns += cpu->flushed && up ? cpu->busy_ns : 0;
    }
    return survey;
}

static void name_core_types(struct snapshot_column *column, const struct watched_cpu *cpus,
                            size_t cpu_count, const struct cpu_description *descriptions,
                            uint32_t index)
{
    for (const struct watched_cpu *cpu = cpus; cpu < cpus + cpu_count; cpu++) {
        const char *type = descriptions[cpu->id].core_type;

        if (cpu->counters.open & 1U << index && !strstr(column->core_type, type))
            text_append(column->core_type, sizeof(column->core_type), "%s%s",
                        column->core_type[0] ? "," : "", type);
    }
    if (column->core_type[0])
        log_message("%s is counted only on the CPUs of %s",
                    cpus->counters.plan->events[index]->spec, column->core_type);
}

static bool judge_silence(struct event_health *health, const struct event *event,
                          const struct event_survey *survey)
{
    bool silent = health->may_be_filtered && survey->up &&
                  silence_judge(&health->silence, event, survey->rose, survey->busy_ns);
    bool notable = silent && health->silence.busy_ns >= NOTABLE_SILENCE_NS;

    if (notable && !health->logged_silence)
        silence_log(event);
    health->logged_silence = notable;
    return silent;
}

void overview_add_events(struct snapshot *snapshot, const struct watched_cpu *cpus,
                         size_t cpu_count, const struct cpu_description *descriptions,
                         struct event_health *health)
{
    for (size_t i = 0; i < snapshot->events.count; i++) {
        struct snapshot_event *event = &snapshot->events.items[i];

        event->up = false;
        if (event->column == NO_COLUMN)
            continue;

        struct snapshot_column *column = &snapshot->columns.items[event->column];
        uint32_t index = (uint32_t)(event->column - COLUMN_FIRST_EVENT);
        struct event_survey survey = survey_event(cpus, cpu_count, index);
        bool starved = !survey.up && survey.starved;

        if (starved && !health[index].starved)
            log_message("%s never gets a counter: the NMI watchdog or another user holds what it "
                        "needs; free a counter, or make its group smaller",
                        event->spec);
        health[index].starved = starved;
        if (survey.lacking && !column->core_type[0])
            name_core_types(column, cpus, cpu_count, descriptions, index);
        column->silent = judge_silence(&health[index], cpus->counters.plan->events[index], &survey);
        column->available = event->up = survey.up && !column->silent;
    }
}

/* A socket may have several counters of one PMU, one for each die. */
static void report_uncore(struct snapshot *snapshot, uint32_t event, struct uncore_counter *counter)
{
    struct snapshot_uncore reading = {.event = event, .socket = counter->socket};
    int result = uncore_counter_read(counter, &reading.value);

    add_coverage(&snapshot->events.items[event], &counter->coverage);
    if (result < 0) {
        snapshot->lost[result == -ERANGE ? LOSS_COUNTER_JUMPED : LOSS_NOT_SCHEDULED]++;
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
    *vector_extend(&snapshot->uncore, 1) = reading;
}

void overview_add_uncore(struct snapshot *snapshot, const struct event_list *list,
                         struct uncore *uncore)
{
    for (size_t i = 0; i < uncore->count; i++)
        report_uncore(snapshot, (uint32_t)(uncore->counters[i].event - list->items),
                      &uncore->counters[i]);
}
