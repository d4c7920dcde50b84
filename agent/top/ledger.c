#include "top/ledger.h"

#include <math.h>

#include "top/entry.h"

constexpr int ROWS_AHEAD = 8;

struct ledger *ledger_new(const struct choice *choice, unsigned scopes, bool keeps_history)
{
    struct ledger *ledger = memory_new(1, sizeof(*ledger));

    ledger->choice = choice;
    ledger->scopes = scopes;
    ledger->keeps_history = keeps_history;
    ledger->recent = memory_new(RECENT_THREADS, sizeof(*ledger->recent));
    ledger->cpus = memory_new(CPU_LIMIT, sizeof(*ledger->cpus));
    return ledger;
}

void ledger_free(struct ledger *ledger)
{
    hash_destroy(ledger->entries, free);
    hash_destroy(ledger->processes, free);
    subjects_destroy(&ledger->subjects);
    free(ledger->list.items);
    free(ledger->recent);
    free(ledger->cpus);
    free(ledger);
}

static void charge(const struct ledger *ledger, struct tally *tally, const struct snapshot_row *row,
                   const uint64_t *counts)
{
    uint64_t columns = ledger->cpus[row->cpu].columns;

    tally->measured |= columns & snapshot_measured(row);
    tally->missed |= ~columns;
    tally->of_thread |= ~(row->unmeasured | row->guessed);
    tally->of_process |= ~(row->unmeasured | snapshot_guessed_of_process(row));
    tally->marks |= MARK_RAN | (row->flags & ROW_ESTIMATED ? MARK_ESTIMATED : 0);
    for (size_t i = 0; i < ledger->open.column_count; i++)
        tally->counts[i] += counts[i];
}

/* Completes an entry's open tally with what is known of its process by now. */
static void settle(struct ledger *ledger, struct entry *entry)
{
    const struct process *process = entry->process;
    struct frame *frame = &ledger->open;

    if (!process)
        return;

    bool started = process->id.started_ns >= frame->start_ns, ended = process->ended_in;

    entry->open->marks |= (started ? MARK_PROCESS_STARTED : 0) | (ended ? MARK_PROCESS_ENDED : 0) |
                          (entry->thread_started_ns >= frame->start_ns ? MARK_THREAD_STARTED : 0) |
                          (entry->thread_ended || ended ? MARK_THREAD_ENDED : 0);
    if (process->latest != entry)
        return;
    entry->open->processes = 1;
    frame->processes++;
    frame->started += started;
    frame->ended += ended;
}

/* Keeps a long frame small, by merging the processes that have ended by name and cgroup. Those of
 * the latest snapshot may still have a row to come. */
static void merge_ended(struct ledger *ledger)
{
    struct entry *entry, *next;

    HASH_ITER (hh, ledger->entries, entry, next) {
        uint64_t ended_in = entry->process ? entry->process->ended_in : 0;

        if (!ended_in || ended_in == ledger->snapshot_number || !(entry->open->marks & MARK_RAN))
            continue;
        settle(ledger, entry);
        tally_add(&ledger->open, entry_of_ended(ledger, entry)->open, entry->open);
        entry_drop(ledger, entry);
    }
}

void ledger_add(struct ledger *ledger, const struct snapshot *snapshot)
{
    struct cgroup_cache cache = {};
    bool by_cpu = ledger->scopes & 1U << BY_CPU;

    entries_close_gaps(ledger);
    ledger->snapshot_number++;
    frame_extend(&ledger->open, snapshot);
    for (size_t i = 0; i < snapshot->cpus.count; i++) {
        const struct snapshot_cpu *cpu = &snapshot->cpus.items[i];

        ledger->cpus[cpu->id].columns = cpu->columns;
        /* One that did nothing still has a row. */
        if (by_cpu && cpu->active)
            charge(ledger, entry_of_cpu(ledger, cpu->id, false)->open,
                   &(struct snapshot_row){.cpu = cpu->id, .unmeasured = cpu->incomplete},
                   (const uint64_t[COLUMN_LIMIT]){});
    }
    for (size_t i = 0; i < snapshot->rows.count; i++) {
        const struct snapshot_row *row = &snapshot->rows.items[i];
        const uint64_t *counts = snapshot_counts(snapshot, i);
        bool idle = row->flags & ROW_IDLE;

        if (i + ROWS_AHEAD < snapshot->rows.count)
            entry_prefetch(ledger, row + ROWS_AHEAD);
        if (!idle)
            charge(ledger, tally_in(ledger->open.busy), row, counts);
        if (!choice_includes(ledger->choice, snapshot, row))
            continue;
        if (by_cpu)
            charge(ledger, entry_of_cpu(ledger, row->cpu, idle)->open, row, counts);
        if (!idle)
            charge(ledger, entry_of_thread(ledger, snapshot, row, &cache)->open, row, counts);
    }
    if (!(ledger->scopes & (1U << BY_PROCESS | 1U << BY_THREAD)))
        merge_ended(ledger);
}

void ledger_restart(struct ledger *ledger, const struct snapshot *snapshot)
{
    bool same_columns = frame_has_columns_of(&ledger->open, snapshot);
    struct entry *entry, *next;

    HASH_ITER (hh, ledger->entries, entry, next) {
        if (same_columns)
            memset(entry->open, 0, tally_size(&ledger->open));
        else
            entry_drop(ledger, entry);
    }
    frame_begin(&ledger->open, snapshot);
    if (!same_columns)
        ledger->shown = ledger->open;
}

static void record_history(const struct ledger *ledger, const struct entry *entry)
{
    const struct frame *frame = &ledger->open;
    struct sample sample = {.cpus = (float)entry->open->counts[COLUMN_CPU_TIME] /
                                    (float)frame->span_ns};
    uint64_t sure = tally_sure_columns(entry->open, true);

    if (frame->ratio_count && !isnan(tally_ratio(frame, entry->open, 0)) &&
        sure >> frame->ratios[0].numerator & sure >> frame->ratios[0].denominator & 1) {
        sample.numerator = (float)tally_value(frame, entry->open, frame->ratios[0].numerator);
        sample.denominator = (float)tally_value(frame, entry->open, frame->ratios[0].denominator);
    }
    for (enum top_scope scope = 0; scope < TOP_SCOPE_COUNT; scope++)
        subject_record(entry->subjects[scope], ledger->frame_number, sample);
}

/* Of an entry that did not run: whether it has ended, changed its name or slept for long. */
static bool is_stale(const struct ledger *ledger, const struct entry *entry)
{
    const struct process *process = entry->process;

    if (entry->thread_ended || ledger->frame_number - entry->latest_frame >= HISTORY_FRAMES)
        return true;
    return process &&
           (process->ended_in ||
            (process->latest && process->latest->subjects[BY_COMM] != entry->subjects[BY_COMM]));
}

struct entry *ledger_walk(const struct ledger *ledger, size_t place)
{
    struct entry *const *at = &ledger->list.items[place];
    size_t left = ledger->list.count - place;

    if (left > ROWS_AHEAD && at[ROWS_AHEAD]) {
        memory_prefetch(at[ROWS_AHEAD], offsetof(struct entry, hh));
        memory_prefetch(at[ROWS_AHEAD] + 1, 2 * tally_size(&ledger->open));
    }
    if (left > ROWS_AHEAD / 2 && at[ROWS_AHEAD / 2]) {
        const struct entry *near = at[ROWS_AHEAD / 2];

        if (near->process)
            memory_prefetch(near->process, offsetof(struct process, hh));
        for (enum top_scope scope = BY_PROCESS; scope <= BY_THREAD; scope++)
            if (near->subjects[scope] && (near->open->marks || near->shown->marks))
                memory_prefetch(near->subjects[scope], offsetof(struct subject, hh));
    }
    return *at;
}

void ledger_turn(struct ledger *ledger, const struct snapshot *snapshot)
{
    ledger->frame_number++;
    for (size_t place = 0; place < ledger->list.count; place++) {
        struct entry *entry = ledger_walk(ledger, place);

        if (!entry)
            continue;

        struct tally *finished = entry->open;

        if (finished->marks & MARK_RAN) {
            entry->latest_frame = ledger->frame_number;
            settle(ledger, entry);
            if (ledger->keeps_history)
                record_history(ledger, entry);
        } else if (is_stale(ledger, entry)) {
            entry_drop(ledger, entry);
            continue;
        }
        entry->open = memset(entry->shown, 0, tally_size(&ledger->open));
        entry->shown = finished;
    }
    subjects_sweep(&ledger->subjects, ledger->frame_number);
    ledger->shown = ledger->open;
    frame_begin(&ledger->open, snapshot);
}
