#include "export/totals.h"

#include <fnmatch.h>
#include <sys/param.h>

#include "export/admission.h"

constexpr int THREADS_OF_SERIES = 200;

const char *const scope_names[] = {"process", "thread", "comm", "cgroup"};

#define AT(field) offsetof(struct export_settings, field)
const struct option_spec export_options[] = {
    {"max-processes", 0, "N", option_count, AT(max_series[SCOPE_PROCESS]), "200",
     "Most processes to export; 0 turns a scope off"},
    {"max-comms", 0, "N", option_count, AT(max_series[SCOPE_COMM]), "200",
     "Most process names to export"},
    {"max-cgroups", 0, "N", option_count, AT(max_series[SCOPE_CGROUP]), "500",
     "Most cgroups to export"},
    {"max-threads", 0, "N", option_count, AT(max_series[SCOPE_THREAD]), "0",
     "Most threads to export"},
    {"max-new-series", 0, "N", option_count, AT(max_new_series), "18k",
     "Most new series in any hour, once the scopes have filled"},
    {"threads-of", 0, "GLOB", option_append, AT(threads_of), nullptr,
     "Export the threads of these processes only, 200 unless told; repeatable"},
    {"min-age", 0, "TIME", option_duration, AT(min_age_ns), "10s",
     "Younger processes and threads get no series"},
    {"retain", 0, "TIME", option_duration, AT(retain_ns), "5m",
     "How long the series of something gone stays"},
    {},
};

/* A live thread keeps the series that it last ran under from being gone. */
struct holder {
    uint64_t opened_ns;
    struct series *held[SCOPE_COUNT];
};

void totals_init(struct totals *totals, const struct export_settings *settings, size_t columns)
{
    *totals = (struct totals){};
    for (enum scope_kind kind = 0; kind < SCOPE_COUNT; kind++)
        scope_init(&totals->scopes[kind], columns, kind == SCOPE_COMM || kind == SCOPE_CGROUP);
    totals_configure(totals, settings);
}

void totals_configure(struct totals *totals, const struct export_settings *settings)
{
    totals->settings = settings;
    for (enum scope_kind kind = 0; kind < SCOPE_COUNT; kind++)
        totals->scopes[kind].limits = (struct scope_limits){
            settings->max_series[kind], settings->min_age_ns, settings->retain_ns};
    if (!settings->max_series[SCOPE_THREAD] && settings->threads_of.count)
        totals->scopes[SCOPE_THREAD].limits.series = THREADS_OF_SERIES;

    /* Each has its own part, so that a storm of names keeps no cgroup out. */
    int scopes_in_use = 0;

    for (enum scope_kind kind = 0; kind < SCOPE_COUNT; kind++)
        scopes_in_use += totals->scopes[kind].limits.series > 0;
    for (enum scope_kind kind = 0; kind < SCOPE_COUNT; kind++)
        totals->scopes[kind].turnover.per_hour =
            (double)settings->max_new_series / MAX(scopes_in_use, 1);
}

void totals_destroy(struct totals *totals)
{
    for (enum scope_kind kind = 0; kind < SCOPE_COUNT; kind++)
        scope_destroy(&totals->scopes[kind]);
    free(totals->holders.items);
    free(totals->cpus.items);
    free(totals->events.items);
    free(totals->uncore.items);
}

static bool wants_threads_of(const struct option_strings *patterns, const char *name)
{
    for (size_t i = 0; i < patterns->count; i++)
        if (fnmatch(patterns->items[i], name, 0) == 0)
            return true;
    return patterns->count == 0;
}

/* False if the row has no place in the scope. */
static bool make_key(const struct totals *totals, enum scope_kind kind,
                     const struct snapshot_row *row, struct series_key *key)
{
    key->pid = key->tid = 0;
    switch (kind) {
    case SCOPE_PROCESS:
        key->pid = row->pid;
        memcpy(key->name, row->process_name, TASK_NAME_SIZE);
        return row->pid;
    case SCOPE_THREAD:
        key->pid = row->pid;
        key->tid = row->tid;
        memcpy(key->name, row->thread_name, TASK_NAME_SIZE);
        return row->tid && wants_threads_of(&totals->settings->threads_of, row->process_name);
    case SCOPE_COMM:
        snapshot_row_comm(row, key->name);
        return true;
    default:
        memccpy(key->name, snapshot_cgroup(totals->latest, row), '\0', sizeof(key->name));
        return true;
    }
}

static void describe_process(struct scope *scope, const struct snapshot *snapshot,
                             struct series *series, const struct snapshot_row *row)
{
    if (series->cgroup && row->opened_ns < series->described_ns)
        return;
    series->described_ns = row->opened_ns;
    series->redescribed |= series->cgroup && series->totals &&
                           (series->uid != row->uid ||
                            strcmp(series->cgroup->text, snapshot_cgroup(snapshot, row)) != 0);
    series->uid = row->uid;
    shared_text_set(&scope->cgroups, &series->cgroup, snapshot_cgroup(snapshot, row));
}

/* A name or a cgroup must show its guesses, or the sums would differ. */
static uint32_t guessed_for(enum scope_kind kind, const struct series *series,
                            const struct snapshot_row *row)
{
    if (!row->guessed || !series->pid)
        return 0;

    total_t shown_ns = series->totals ? series->totals[COLUMN_CPU_TIME].value : 0;

    if (shown_ns + series->cells[COLUMN_CPU_TIME].pending >= LEAST_GUESSED_NS)
        return 0;
    return kind == SCOPE_THREAD ? row->guessed : snapshot_guessed_of_process(row);
}

/* Returns the series that took the counts, if it is one that a thread can hold. */
static struct series *count_in_scope(struct totals *totals, enum scope_kind kind,
                                     const struct snapshot_row *row, const uint64_t *counts,
                                     struct series *hint)
{
    struct scope *scope = &totals->scopes[kind];
    uint64_t active_ns = row->opened_ns + counts[COLUMN_CPU_TIME];
    uint64_t started_ns = kind == SCOPE_THREAD ? row->thread_started_ns : row->process_started_ns;
    bool exited = row->flags & (kind == SCOPE_THREAD ? ROW_THREAD_EXITED : ROW_PROCESS_EXITED);
    struct series_key key;

    if (!scope->limits.series || !make_key(totals, kind, row, &key))
        return nullptr;
    if (scope->other && key.name[0] == '(' &&
        (strcmp(key.name, UNKNOWN_NAME) == 0 || strcmp(key.name, OTHER_NAME) == 0)) {
        scope_count(scope, strcmp(key.name, OTHER_NAME) == 0 ? scope->other : scope->unknown,
                    counts, totals->latest->time_ns);
        return nullptr;
    }

    struct series *series = scope_find(scope, &key, hint);

    /* Most processes die young; they are not worth a series that would only be dropped. */
    if (!series && key.pid && exited &&
        totals->latest->time_ns - started_ns < scope->limits.min_age_ns)
        return nullptr;
    if (!series)
        series = scope_add(scope, &key);
    if (key.pid)
        series->started_ns = MAX(series->started_ns, started_ns);
    if (kind == SCOPE_PROCESS)
        describe_process(scope, totals->latest, series, row);
    series->active_ns = MAX(series->active_ns, active_ns);
    scope_count(scope, series, counts, totals->latest->time_ns);
    series->unmeasured &= row->unmeasured | guessed_for(kind, series, row);
    return series->exported || series == hint || !scope_is_over_its_bytes(scope) ? series : nullptr;
}

static void count_task(struct totals *totals, const struct snapshot_row *row,
                       const uint64_t *counts)
{
    while (totals->holders.count <= row->slot)
        *vector_extend(&totals->holders, 1) = (struct holder){};

    struct holder *holder = &totals->holders.items[row->slot];
    bool newest = !(row->flags & ROW_UNKNOWN) && row->opened_ns >= holder->opened_ns;

    for (enum scope_kind kind = 0; kind < SCOPE_COUNT; kind++) {
        struct series *held = holder->held[kind];
        struct series *series = count_in_scope(totals, kind, row, counts, held);

        if (!newest)
            continue;
        holder->held[kind] = row->flags & ROW_THREAD_EXITED ? nullptr : series;
        holder->opened_ns = row->opened_ns;
        scope_move_hold(&totals->scopes[kind], held, holder->held[kind], totals->latest->time_ns);
    }
}

static void drop_holder(struct totals *totals, uint32_t slot)
{
    if (slot >= totals->holders.count)
        return;

    struct holder *holder = &totals->holders.items[slot];

    for (enum scope_kind kind = 0; kind < SCOPE_COUNT; kind++)
        scope_move_hold(&totals->scopes[kind], holder->held[kind], nullptr,
                        totals->latest->time_ns);
    *holder = (struct holder){};
}

static void add_uncore(struct totals *totals, const struct snapshot_uncore *reading)
{
    for (size_t i = 0; i < totals->uncore.count; i++) {
        struct snapshot_uncore *total = &totals->uncore.items[i];

        if (total->event == reading->event && total->socket == reading->socket &&
            strcmp(total->pmu, reading->pmu) == 0) {
            bool gauge = totals->latest->events.items[reading->event].gauge;

            total->value = reading->value + (gauge ? 0 : total->value);
            return;
        }
    }
    *vector_extend(&totals->uncore, 1) = *reading;
}

static struct cpu_totals *totals_of_cpu(struct totals *totals, uint32_t id)
{
    while (totals->cpus.count <= id)
        *vector_extend(&totals->cpus, 1) = (struct cpu_totals){};
    return &totals->cpus.items[id];
}

static void add_status(struct totals *totals, const struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->cpus.count; i++) {
        const struct snapshot_cpu *cpu = &snapshot->cpus.items[i];
        struct cpu_totals *sums = totals_of_cpu(totals, cpu->id);

        sums->columns |= cpu->columns;
        sums->overflows += cpu->overflows;
    }
    for (size_t i = 0; i < snapshot->events.count; i++) {
        if (totals->events.count == i)
            *vector_extend(&totals->events, 1) = (struct event_totals){};
        totals->events.items[i].enabled_ns += snapshot->events.items[i].enabled_ns;
        totals->events.items[i].running_ns += snapshot->events.items[i].running_ns;
    }
    for (size_t i = 0; i < snapshot->uncore.count; i++)
        add_uncore(totals, &snapshot->uncore.items[i]);
    for (size_t reason = 0; reason < LOSS_REASON_COUNT; reason++) {
        totals->lost[reason].value += snapshot->lost[reason];
        totals->lost_ns[reason].value += snapshot->lost_ns[reason];
    }
    totals->uptime_ns.value += snapshot->span_ns;
    totals->kernel_overhead_ns += snapshot->overhead_ns;
}

void totals_add(struct totals *totals, const struct snapshot *snapshot)
{
    totals->latest = snapshot;
    add_status(totals, snapshot);
    for (size_t i = 0; i < snapshot->rows.count; i++) {
        const struct snapshot_row *row = &snapshot->rows.items[i];
        const uint64_t *counts = snapshot_counts(snapshot, i);
        struct cpu_totals *cpu = totals_of_cpu(totals, row->cpu);
        struct tracked_total *sums = row->flags & ROW_IDLE ? cpu->idle : cpu->busy;

        for (size_t column = 0; column < snapshot->columns.count; column++)
            sums[column].value += counts[column];
        if (!(row->flags & ROW_IDLE))
            count_task(totals, row, counts);
    }
    for (size_t i = 0; i < snapshot->departed.count; i++)
        drop_holder(totals, snapshot->departed.items[i]);
    for (enum scope_kind kind = 0; kind < SCOPE_COUNT; kind++)
        admission_settle(&totals->scopes[kind], snapshot->time_ns);
}

void totals_publish(struct totals *totals)
{
    for (enum scope_kind kind = 0; kind < SCOPE_COUNT; kind++)
        admission_publish(&totals->scopes[kind], totals->latest->time_ns);
}
