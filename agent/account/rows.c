#include "account/rows.h"

#include <stdio.h>
#include <sys/param.h>

#include "base/clock.h"

constexpr int AHEAD = 4; /* records, in prefetching */
constexpr int FEWEST_ROTATIONS = 25;

struct noted_record {
    const struct task_record *record;
    struct thread *thread;
    struct watched_cpu *cpu;
    uint32_t sibling; /* the thread's `last_noted` before this one */
};

static uint64_t event_count_of(const struct watched_cpu *cpu, const struct task_record *record,
                               uint32_t event)
{
    return cpu->garbled & 1U << event
               ? 0
               : coverage_scale(&cpu->coverage[event], record->events[event]);
}

static void add_row(struct row_maker *maker, struct snapshot *snapshot, struct watched_cpu *cpu,
                    struct snapshot_row *row, const struct task_record *record, struct life life)
{
    uint64_t counts[COLUMN_LIMIT];
    uint64_t cpu_ns = life.of[LIFE_CPU_NS];
    uint64_t any = cpu_ns | life.of[LIFE_WAIT_NS] | life.of[LIFE_FAULTS] | life.of[LIFE_SWITCHES];
    bool estimated = cpu->estimated || (record->flags & RECORD_RECOVERED && cpu->counters.open);

    row->flags |= estimated ? ROW_ESTIMATED : 0;
    row->unmeasured = cpu->incomplete | ~cpu->counters.open;
    counts[COLUMN_CPU_TIME] = cpu_ns;
    counts[COLUMN_WAIT_TIME] = life.of[LIFE_WAIT_NS];
    counts[COLUMN_ESTIMATED_TIME] = estimated || cpu->counters.lacking ? cpu_ns : 0;
    counts[COLUMN_SWITCHES] = life.of[LIFE_SWITCHES];
    counts[COLUMN_FAULTS] = life.of[LIFE_FAULTS];
    for (uint32_t event = 0; event < cpu->counters.plan->count; event++) {
        uint64_t count = event_count_of(cpu, record, event);

        counts[COLUMN_FIRST_EVENT + event] = count;
        row->unmeasured &= ~((uint32_t)(count > 0) << event);
        cpu->sums[event] += count;
        any |= count;
    }
    cpu->busy_ns += row->flags & ROW_IDLE ? 0 : cpu_ns;
    if (!any)
        return;
    snapshot_add_row(snapshot, row, counts);
    if (cpu->flushed && cpu->sampled)
        estimates_note_row(&maker->estimates, snapshot, cpu, record);
}

/* No task may pass for one of the two labels that stand for many. */
static void clean_name(char clean[TASK_NAME_SIZE], const union task_name *name)
{
    text_clean(clean, name->text, sizeof(name->text) - 1);
    if (strcmp(clean, UNKNOWN_NAME) == 0 || strcmp(clean, OTHER_NAME) == 0)
        snprintf(clean, TASK_NAME_SIZE, "\\%.15s", name->text);
}

static struct snapshot_row unknown_row(uint32_t cpu)
{
    return (struct snapshot_row){
        .flags = ROW_UNKNOWN,
        .cpu = cpu,
        .thread_name = UNKNOWN_NAME,
        .process_name = UNKNOWN_NAME,
    };
}

/* A thread that got the CPU unseen and then moved itself has a record that opened after the move.
 * That record's counts belong to the cgroup of the thread's record before it. */
static uint64_t cgroup_id_of(const struct row_maker *maker, const struct noted_record *noted)
{
    uint64_t id = noted->thread->cgroup_id_before_drain, opened_ns = 0;

    if (noted->record->key.cgroup_id != CGROUP_BEFORE)
        return noted->record->key.cgroup_id;
    for (uint32_t at = noted->thread->last_noted; at; at = maker->noted.items[at - 1].sibling) {
        const struct task_record *other = maker->noted.items[at - 1].record;

        if (other->opened_ns > opened_ns && other->opened_ns < noted->record->opened_ns) {
            id = other->key.cgroup_id;
            opened_ns = other->opened_ns;
        }
    }
    return id;
}

static void note_loss(struct snapshot *snapshot, enum loss_reason reason, struct life life)
{
    snapshot->lost[reason]++;
    snapshot->lost_ns[reason] += life.of[LIFE_CPU_NS];
}

/* A label that took too many values within a record becomes (other). */
static void blur_labels(struct snapshot *snapshot, struct snapshot_row *row, uint32_t flags)
{
    if (flags & RECORD_MANY_THREAD_NAMES)
        stpcpy(row->thread_name, OTHER_NAME);
    if (flags & RECORD_MANY_PROCESS_NAMES)
        stpcpy(row->process_name, OTHER_NAME);
    if (flags & RECORD_MANY_CGROUPS)
        row->cgroup = snapshot_add_string(snapshot, OTHER_NAME);
}

static void add_task_row(struct row_maker *maker, struct snapshot *snapshot,
                         const struct noted_record *noted)
{
    const struct task_record *record = noted->record;
    struct thread *thread = noted->thread;
    struct watched_cpu *cpu = noted->cpu;
    bool orphaned = record->flags & RECORD_ORPHANED;
    const union task_name *process_name =
        orphaned ? &thread->process_name : &record->key.process_name;
    struct life life = thread_settle(&maker->threads, thread, record);
    struct snapshot_row row = {
        .thread = thread->serial,
        .slot = thread->slot,
        .thread_started_ns = record->key.started_ns,
        .process_started_ns = orphaned ? thread->process_started_ns : record->process_started_ns,
        .opened_ns = record->opened_ns,
        .flags = (record->flags & RECORD_KERNEL_THREAD ? ROW_KERNEL_THREAD : 0) |
                 (thread->flags & RECORD_DESCENDANT ? ROW_DESCENDANT : 0) |
                 (thread->first_exit_ns ? ROW_THREAD_EXITED : 0) |
                 (thread->flags & RECORD_PROCESS_EXITED ? ROW_PROCESS_EXITED : 0),
        .cpu = cpu->id,
        .pid = orphaned ? thread->pid : record->pid,
        .tid = orphaned ? thread->tid : record->tid,
        .uid = record->uid,
        .cgroup = cgroups_locate(&maker->cgroups, cgroup_id_of(maker, noted), snapshot),
    };

    /* A multiplexed event takes its turns at the ticks, and a brief thread sees few of them. */
    if (cpu->multiplexed &&
        thread_watched_ns(thread) < FEWEST_ROTATIONS * NS_PER_SECOND / clock_ticks_per_second())
        row.guessed = cpu->multiplexed;
    clean_name(row.thread_name, &record->key.thread_name);
    if (memcmp(process_name->words, record->key.thread_name.words, sizeof(*process_name)) == 0)
        memcpy(row.process_name, row.thread_name, TASK_NAME_SIZE);
    else
        clean_name(row.process_name, process_name);
    blur_labels(snapshot, &row, record->flags);
    if (record->flags &
        (RECORD_MANY_THREAD_NAMES | RECORD_MANY_PROCESS_NAMES | RECORD_MANY_CGROUPS))
        note_loss(snapshot, LOSS_RESTLESS_LABELS, life);
    if (!row.cgroup)
        note_loss(snapshot, LOSS_UNKNOWN_CGROUP, life);
    /* Only events can go astray there: the built-in counts are recovered. */
    if (record->flags & RECORD_RECOVERED && cpu->counters.open)
        snapshot->lost_ns[LOSS_MISSED_SWITCH] += life.of[LIFE_CPU_NS];
    if (orphaned && !thread->named_ns) {
        note_loss(snapshot, LOSS_UNKNOWN_TASK, life);
        row = unknown_row(cpu->id);
    }
    add_row(maker, snapshot, cpu, &row, record, life);
}

static void add_fixed_rows(struct row_maker *maker, struct snapshot *snapshot,
                           struct watched_cpu *cpu, const struct programs *programs)
{
    uint64_t bank_id = programs->cpus[cpu->id].bank_id - 1;
    const struct task_record *idle =
        programs_record(programs, fixed_record_index(bank_id, FIXED_IDLE));
    const struct task_record *unknown =
        programs_record(programs, fixed_record_index(bank_id, FIXED_UNKNOWN));
    struct snapshot_row row = unknown_row(cpu->id);

    struct life unnamed = unknown->charged;

    /* A wait that ended in a stint with no record may have been reported while it lasted. */
    unnamed.of[LIFE_WAIT_NS] -= MIN(unnamed.of[LIFE_WAIT_NS], cpu->waits_shown_before_ns);
    add_row(maker, snapshot, cpu, &row, unknown, unnamed);
    snapshot->lost_ns[LOSS_RECORDS_FULL] += unknown->charged.of[LIFE_CPU_NS];

    uint64_t idle_ns = idle->charged.of[LIFE_CPU_NS];

    /* A missed switch may have hidden an idle stint, so idle time is then what is not busy. */
    if (cpu->lost[LOSS_MISSED_SWITCH])
        idle_ns = MAX(idle_ns, cpu->span_ns - MIN(cpu->span_ns, cpu->busy_ns));
    row.flags = ROW_IDLE;
    add_row(maker, snapshot, cpu, &row, idle,
            (struct life){.of[LIFE_CPU_NS] = idle_ns - MIN(idle_ns, cpu->idle_advanced_ns),
                          .of[LIFE_SWITCHES] = idle->charged.of[LIFE_SWITCHES]});
    cpu->idle_advanced_ns = 0;
    for (uint32_t event = 0; event < cpu->counters.plan->count; event++)
        cpu->unsampled[event] = event_count_of(
            cpu, programs_record(programs, fixed_record_index(bank_id, FIXED_UNSAMPLED)), event);
}

static void add_unexplained_row(struct snapshot *snapshot, struct watched_cpu *cpu)
{
    struct snapshot_row row = unknown_row(cpu->id);
    uint64_t counts[COLUMN_LIMIT] = {};

    row.flags |= ROW_ESTIMATED;
    row.unmeasured = ~cpu->counters.open;
    for (uint32_t event = 0; event < cpu->counters.plan->count; event++) {
        counts[COLUMN_FIRST_EVENT + event] = cpu->unsampled[event];
        cpu->lost[LOSS_UNSAMPLED] |= cpu->unsampled[event] > 0;
    }
    if (cpu->lost[LOSS_UNSAMPLED])
        snapshot_add_row(snapshot, &row, counts);
}

/* A CPU that was not woken for a flush has been idle since its last one. */
static void advance_idle_time(struct snapshot *snapshot, struct watched_cpu *cpu)
{
    uint64_t reported_ns = cpu->flushed_ns + cpu->idle_advanced_ns;
    uint64_t counts[COLUMN_LIMIT] = {[COLUMN_CPU_TIME] = snapshot->time_ns - reported_ns};

    if (snapshot->time_ns <= reported_ns)
        return;
    cpu->idle_advanced_ns += counts[COLUMN_CPU_TIME];
    snapshot_add_row(snapshot, &(struct snapshot_row){.flags = ROW_IDLE, .cpu = cpu->id}, counts);
}

static void note(struct row_maker *maker, const struct task_record *record, struct watched_cpu *cpu)
{
    struct thread *thread = threads_note(&maker->threads, record);

    *vector_extend(&maker->noted, 1) =
        (struct noted_record){record, thread, cpu, thread->last_noted};
    thread->last_noted = (uint32_t)maker->noted.count;
}

static void note_bank(struct row_maker *maker, struct watched_cpu *cpu,
                      const struct programs *programs)
{
    for (uint32_t index = programs->cpus[cpu->id].closed.newest; index;) {
        const struct task_record *record = programs_record(programs, index);

        /* Another CPU wrote them, and a chunk is walked backwards. */
        if (index % CHUNK_RECORDS >= AHEAD)
            memory_prefetch(programs_record(programs, index - AHEAD), programs->record_size);
        if (index % CHUNK_RECORDS >= AHEAD / 2)
            threads_prefetch(&maker->threads, programs_record(programs, index - AHEAD / 2));
        note(maker, record, cpu);
        index = record->previous;
    }
}

void rows_make(struct row_maker *maker, struct watched_cpu *cpus, size_t cpu_count,
               struct programs *programs, struct snapshot *snapshot)
{
    struct watched_cpu *end = cpus + cpu_count;
    bool partial = false;

    for (struct watched_cpu *cpu = cpus; cpu < end; cpu++)
        partial |= cpu->flushed && cpu->lost[LOSS_RECORDS_FULL];
    threads_begin_drain(&maker->threads, partial);
    maker->threads.may_run_unwatched |= cpu_list_count(&snapshot->unwatched) > 0;
    vector_empty(&maker->noted);
    for (struct watched_cpu *cpu = cpus; cpu < end; cpu++)
        if (cpu->flushed)
            note_bank(maker, cpu, programs);
    waiters_find(&maker->waiters, cpus, cpu_count, programs);
    for (size_t i = 0; i < maker->waiters.found.count; i++)
        note(maker, &maker->waiters.found.items[i].record, maker->waiters.found.items[i].cpu);
    for (size_t i = 0; i < maker->noted.count; i++) {
        const struct noted_record *noted = &maker->noted.items[i];

        if (i + AHEAD < maker->noted.count) {
            memory_prefetch(noted[AHEAD].record, programs->record_size);
            memory_prefetch(noted[AHEAD].thread, offsetof(struct thread, hh));
        }
        add_task_row(maker, snapshot, noted);
    }

    for (struct watched_cpu *cpu = cpus; cpu < end; cpu++) {
        if (cpu->asleep && cpu->online)
            advance_idle_time(snapshot, cpu);
        else if (cpu->asleep)
            cpu->flushed_ns = snapshot->time_ns;
        if (!cpu->flushed)
            continue;
        add_fixed_rows(maker, snapshot, cpu, programs);
        programs_release_bank(programs, cpu->id);
    }
    estimates_share_out(&maker->estimates, snapshot);
    for (struct watched_cpu *cpu = cpus; cpu < end; cpu++)
        if (cpu->flushed)
            add_unexplained_row(snapshot, cpu);
    threads_end_drain(&maker->threads, snapshot);
    cgroups_end_drain(&maker->cgroups, snapshot->time_ns);
}

void row_maker_destroy(struct row_maker *maker)
{
    threads_destroy(&maker->threads);
    cgroups_close(&maker->cgroups);
    estimates_destroy(&maker->estimates);
    free(maker->noted.items);
    free(maker->waiters.found.items);
}
