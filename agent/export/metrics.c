#include "export/metrics.h"

#include "base/cleanup.h"
#include "export/workload.h"

/* Writes one sample, with labels that are made for it alone. */
#define write_labelled(family, count, scale, ...)                                                  \
    do {                                                                                           \
        CLEANUP(freep) char *made = labels_format(__VA_ARGS__, nullptr);                           \
        family_write(family, made, count, scale);                                                  \
    } while (0)

/* Two strings, one after the other: the labels of the counters, then those of pmu_cgroup_info. */
static char *cgroup_labels(const char *path)
{
    struct cgroup_owner owner = cgroup_owner(path);
    char workload[CGROUP_NAME_SIZE];

    workload_name(workload, path, &owner);

    CLEANUP(freep) char *plain = labels_format("cgroup", path, nullptr);
    CLEANUP(freep)
    char *info =
        labels_format("cgroup", path, "unit", owner.unit, "container_id", owner.container_id,
                      "pod_uid", owner.pod_uid, "workload", workload, nullptr);
    char *both = memory_new(strlen(plain) + strlen(info) + 2, 1);

    stpcpy(stpcpy(both, plain) + 1, info);
    return both;
}

static const char *series_labels(enum scope_kind kind, struct series *series)
{
    if (series->labels)
        return series->labels;

    struct number_text pid = number_text(series->pid), tid = number_text(series->tid);

    if (kind == SCOPE_PROCESS)
        series->labels = labels_format("pid", pid.text, "comm", series->name, nullptr);
    else if (kind == SCOPE_THREAD)
        series->labels =
            labels_format("pid", pid.text, "tid", tid.text, "comm", series->name, nullptr);
    else if (kind == SCOPE_CGROUP)
        series->labels = cgroup_labels(series->name);
    else
        series->labels = labels_format(scope_names[kind], series->name, nullptr);
    return series->labels;
}

/* The label keeps Prometheus from dividing a count of some cores by one of all cores. */
static void write_series(const struct family *family, const char *labels, struct series *series,
                         const struct snapshot_column *column, size_t index)
{
    CLEANUP(freep)
    char *more =
        column->core_type[0] ? labels_add(labels, "core_type", column->core_type) : nullptr;

    family_write_tracked(family, more ?: labels, &series->totals[index], column->scale,
                         series->held_back && !series->withdrawn_ns ? series->started_ns : 0);
}

static void write_scope(struct exposition *page, const struct totals *totals, enum scope_kind kind)
{
    const struct scope *scope = &totals->scopes[kind];
    struct series *const rest[] = {scope->other, scope->unknown};
    size_t count =
        scope->exported.count + (scope->other && scope->limits.series ? ARRAY_SIZE(rest) : 0);

    for (size_t index = 0; index < scope->columns && count; index++) {
        const struct snapshot_column *column = &totals->latest->columns.items[index];

        if (!column->available)
            continue;

        struct family family =
            family_begin(page, column->help, "pmu_%s_%s_total", scope_names[kind], column->name);

        for (size_t i = 0; i < count; i++) {
            struct series *series = i < scope->exported.count ? scope->exported.items[i]
                                                              : rest[i - scope->exported.count];

            if (series_has_column(series, index))
                write_series(&family, series_labels(kind, series), series, column, index);
        }
    }
}

static void write_process_info(struct exposition *page, const struct scope *scope)
{
    if (!scope->exported.count)
        return;

    struct family family = family_begin(page, "Labels of each process", "pmu_process_info");

    for (size_t i = 0; i < scope->exported.count; i++) {
        const struct series *series = scope->exported.items[i];

        if (!series->redescribed)
            write_labelled(&family, 1, 1, "pid", number_text(series->pid).text, "comm",
                           series->name, "cgroup", series->cgroup->text, "uid",
                           number_text(series->uid).text);
    }
}

/* (other) and (unknown) get rows too, so that a join loses no counts. */
static void write_cgroup_info(struct exposition *page, const struct scope *scope)
{
    struct series *const rest[] = {scope->other, scope->unknown};
    size_t exported = scope->exported.count;

    if (!scope->limits.series)
        return;

    struct family family = family_begin(page, "Labels of each cgroup", "pmu_cgroup_info");

    for (size_t i = 0; i < exported + ARRAY_SIZE(rest); i++) {
        const char *labels = series_labels(SCOPE_CGROUP, i < exported ? scope->exported.items[i]
                                                                      : rest[i - exported]);

        family_write(&family, labels + strlen(labels) + 1, 1, 1);
    }
}

static void write_cpu_count(const struct family *family, uint32_t id, const char *state,
                            struct tracked_total *total, double scale)
{
    CLEANUP(freep)
    char *labels = labels_format("cpu", number_text(id).text, "state", state, nullptr);

    family_write_tracked(family, labels, total, scale, 0);
}

static void write_cpu_counts(struct exposition *page, const struct totals *totals)
{
    const struct snapshot *latest = totals->latest;

    for (size_t index = 0; index < latest->columns.count; index++) {
        const struct snapshot_column *column = &latest->columns.items[index];

        if (!column->available)
            continue;

        struct family family = family_begin(page, column->help, "pmu_cpu_%s_total",
                                            index == COLUMN_CPU_TIME ? "seconds" : column->name);

        for (uint32_t id = 0; id < totals->cpus.count; id++) {
            struct cpu_totals *cpu = &totals->cpus.items[id];

            if (!(cpu->columns >> index & 1))
                continue;
            write_cpu_count(&family, id, "busy", &cpu->busy[index], column->scale);
            write_cpu_count(&family, id, "idle", &cpu->idle[index], column->scale);
        }
    }
}

static void write_cpu_status(struct exposition *page, const struct totals *totals)
{
    const struct snapshot_cpu *first = totals->latest->cpus.items;
    const struct snapshot_cpu *end = first + totals->latest->cpus.count;
    struct family family = family_begin(page, "The hardware of each CPU", "pmu_cpu_info");

    /* One that came and went between two drains could not be described. */
    for (const struct snapshot_cpu *cpu = first; cpu < end; cpu++)
        if (cpu->active || cpu->description.model[0])
            write_labelled(
                &family, 1, 1, "cpu", number_text(cpu->id).text, "model", cpu->description.model,
                "socket", number_text(cpu->description.socket).text, "core",
                number_text(cpu->description.core).text, "core_type", cpu->description.core_type);
    family = family_begin(page, "Whether the CPU is online and counting", "pmu_cpu_active");
    for (const struct snapshot_cpu *cpu = first; cpu < end; cpu++)
        write_labelled(&family, cpu->active, 1, "cpu", number_text(cpu->id).text);
    cpu_list_for_each (id, &totals->latest->unwatched)
        write_labelled(&family, 0, 1, "cpu", number_text(id).text);
    family = family_begin(page, "0 for a CPU that is online, but left out of all counts",
                          "pmu_cpu_watched");
    for (const struct snapshot_cpu *cpu = first; cpu < end; cpu++)
        write_labelled(&family, 1, 1, "cpu", number_text(cpu->id).text);
    cpu_list_for_each (id, &totals->latest->unwatched)
        write_labelled(&family, 0, 1, "cpu", number_text(id).text);
    family = family_begin(page, "Overflow interrupts taken", "pmu_cpu_overflows_total");
    for (const struct snapshot_cpu *cpu = first; cpu < end; cpu++)
        write_labelled(&family, totals->cpus.items[cpu->id].overflows, 1, "cpu",
                       number_text(cpu->id).text);
}

static void write_uncore(struct exposition *page, const struct totals *totals, uint32_t index)
{
    const struct snapshot_event *event = &totals->latest->events.items[index];
    struct family family = family_begin(page, event->spec, "pmu_uncore_%s%s", event->name,
                                        event->gauge ? "" : "_total");

    for (size_t i = 0; i < totals->uncore.count; i++) {
        const struct snapshot_uncore *total = &totals->uncore.items[i];

        if (total->event != index)
            continue;

        CLEANUP(freep)
        char *labels =
            labels_format("pmu", total->pmu, "socket", number_text(total->socket).text, nullptr);

        family_write_real(&family, labels, total->value);
    }
}

static const char *core_type_of(const struct snapshot *snapshot, const struct snapshot_event *event)
{
    return event->column == NO_COLUMN ? "" : snapshot->columns.items[event->column].core_type;
}

static void write_events(struct exposition *page, const struct totals *totals)
{
    const struct snapshot_event *events = totals->latest->events.items;
    uint32_t count = (uint32_t)totals->latest->events.count;

    if (!count)
        return;
    for (uint32_t i = 0; i < count; i++)
        if (events[i].up && events[i].column == NO_COLUMN)
            write_uncore(page, totals, i);

    struct family family = family_begin(page, "The events that were asked for", "pmu_event_info");

    for (uint32_t i = 0; i < count; i++)
        write_labelled(&family, 1, 1, "event", events[i].name, "spec", events[i].spec, "pmu",
                       events[i].pmu, "core_type", core_type_of(totals->latest, &events[i]));
    family = family_begin(page, "Whether the event is being counted", "pmu_event_up");
    for (uint32_t i = 0; i < count; i++)
        write_labelled(&family, events[i].up, 1, "event", events[i].name);
    family = family_begin(page, "Time for which the event's counters were to run",
                          "pmu_event_enabled_seconds_total");
    for (uint32_t i = 0; i < count; i++)
        if (totals->events.items[i].enabled_ns)
            write_labelled(&family, totals->events.items[i].enabled_ns, SECONDS_PER_NS, "event",
                           events[i].name);
    family = family_begin(page, "Time for which the event's counters ran",
                          "pmu_event_running_seconds_total");
    for (uint32_t i = 0; i < count; i++)
        if (totals->events.items[i].enabled_ns)
            write_labelled(&family, totals->events.items[i].running_ns, SECONDS_PER_NS, "event",
                           events[i].name);
}

static void write_losses(const struct family *family, struct tracked_total *losses, double scale)
{
    for (size_t reason = 0; reason < LOSS_REASON_COUNT; reason++) {
        CLEANUP(freep) char *labels = labels_format("reason", loss_reason_names[reason], nullptr);

        family_write_tracked(family, labels, &losses[reason], scale, 0);
    }
}

static void write_agent(struct exposition *page, struct totals *totals, uint64_t agent_cpu_ns)
{
    struct family family = family_begin(page, "Times that counts were lost or went unattributed",
                                        "pmu_agent_lost_total");

    write_losses(&family, totals->lost, 1);
    family = family_begin(page, "CPU time whose counts were lost or went unattributed",
                          "pmu_agent_lost_seconds_total");
    write_losses(&family, totals->lost_ns, SECONDS_PER_NS);
    family = family_begin(page, "Label sets that were active but past the scope's limit",
                          "pmu_agent_omitted_series");
    for (enum scope_kind kind = 0; kind < SCOPE_COUNT; kind++)
        if (totals->scopes[kind].limits.series)
            write_labelled(&family, totals->scopes[kind].omitted, 1, "scope", scope_names[kind]);
    family = family_begin(page, "CPU time of the agent's processes and kernel programs",
                          "pmu_agent_overhead_seconds_total");
    totals->overhead_ns.value = totals->kernel_overhead_ns + agent_cpu_ns;
    family_write_tracked(&family, "", &totals->overhead_ns, SECONDS_PER_NS, 0);
    family = family_begin(page, "Time for which the agent has counted",
                          "pmu_agent_uptime_seconds_total");
    family_write_tracked(&family, "", &totals->uptime_ns, SECONDS_PER_NS, 0);
    family = family_begin(page, "The agent's version", "pmu_agent_build_info");
    write_labelled(&family, 1, 1, "version", PMU_VERSION);
}

void metrics_write(struct exposition *page, struct totals *totals, uint64_t agent_cpu_ns)
{
    write_cpu_counts(page, totals);
    write_cpu_status(page, totals);
    for (enum scope_kind kind = 0; kind < SCOPE_COUNT; kind++)
        write_scope(page, totals, kind);
    write_process_info(page, &totals->scopes[SCOPE_PROCESS]);
    write_cgroup_info(page, &totals->scopes[SCOPE_CGROUP]);
    write_events(page, totals);
    write_agent(page, totals, agent_cpu_ns);
}
