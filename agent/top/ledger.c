#include "top/ledger.h"

#include <math.h>

struct process {
    struct subject_id id;
    const struct entry *latest; /* has the name and cgroup that it was last seen with */
    uint64_t latest_opened_ns;
    uint64_t ended_in; /* the number of that snapshot, or 0 */
    uint32_t entries;
    UT_hash_handle hh;
};

struct ledger_cpu {
    uint64_t columns;
    struct entry *states[2]; /* busy, idle */
};

/* Most rows of a snapshot share a few cgroups, whose paths are long. */
struct cgroup_cache {
    uint32_t offset;
    struct subject *cgroup;
};

enum {
    CACHED_CGROUPS = 251
};

struct ledger *ledger_new(const struct choice *choice, unsigned scopes, bool keeps_history)
{
    struct ledger *ledger = memory_new(1, sizeof(*ledger));

    ledger->choice = choice;
    ledger->scopes = scopes;
    ledger->keeps_history = keeps_history;
    ledger->cpus = memory_new(CPU_LIMIT, sizeof(*ledger->cpus));
    return ledger;
}

void ledger_free(struct ledger *ledger)
{
    table_destroy(ledger->entries, free);
    table_destroy(ledger->processes, free);
    subjects_destroy(&ledger->subjects);
    free(ledger->cpus);
    free(ledger);
}

static struct entry *find_entry(struct ledger *ledger, const struct entry_key *key, bool *is_new)
{
    size_t tally = tally_size(&ledger->open);
    unsigned hash = (unsigned)key->thread;
    struct entry *entry;

    /* Threads are numbered in sequence, which no hash function could improve on. */
    if (!key->thread)
        HASH_VALUE(key, sizeof(*key), hash);
    HASH_FIND_BYHASHVALUE(hh, ledger->entries, key, sizeof(*key), hash, entry);
    if (!(*is_new = !entry))
        return entry;

    entry = memory_new(1, sizeof(*entry) + 2 * tally);
    entry->open = (struct tally *)(entry + 1);
    entry->shown = (struct tally *)((char *)entry->open + tally);
    memcpy(&entry->key, key, sizeof(*key));
    entry->subjects[BY_CGROUP] = subject_hold(key->cgroup);
    HASH_ADD_BYHASHVALUE(hh, ledger->entries, key, sizeof(*key), hash, entry);
    return entry;
}

static void drop_entry(struct ledger *ledger, struct entry *entry)
{
    struct process *process = entry->process;

    if (process && process->latest == entry)
        process->latest = NULL;
    if (process && --process->entries == 0) {
        HASH_DEL(ledger->processes, process);
        free(process);
    }
    if (entry->subjects[BY_CPU])
        ledger->cpus[entry->key.pid].states[entry->cpu_idle] = NULL;
    for (enum top_scope scope = 0; scope < TOP_SCOPE_COUNT; scope++)
        subject_release(&ledger->subjects, entry->subjects[scope]);
    HASH_DEL(ledger->entries, entry);
    free(entry);
}

static void label(struct ledger *ledger, struct entry *entry, enum top_scope scope,
                  struct subject_id id, const char *name)
{
    if (scope == BY_COMM || ledger->scopes & 1U << scope)
        entry->subjects[scope] = subject_hold(subjects_get(&ledger->subjects, scope, id, name));
}

static void describe_thread(struct ledger *ledger, struct entry *entry,
                            const struct snapshot_row *row)
{
    struct subject_id id = {row->process_started_ns, row->pid, 0};
    char comm[TASK_NAME_SIZE];

    snapshot_row_comm(row, comm);
    label(ledger, entry, BY_COMM, (struct subject_id){0}, comm);
    label(ledger, entry, BY_PROCESS, id, row->process_name);
    label(ledger, entry, BY_THREAD, (struct subject_id){row->thread_started_ns, row->pid, row->tid},
          row->thread_name);
    entry->thread_started_ns = row->thread_started_ns;
    if (row->flags & ROW_UNKNOWN)
        return;
    HASH_FIND(hh, ledger->processes, &id, sizeof(id), entry->process);
    if (!entry->process) {
        entry->process = memory_new(1, sizeof(*entry->process));
        entry->process->id = id;
        HASH_ADD(hh, ledger->processes, id, sizeof(id), entry->process);
    }
    entry->process->entries++;
}

static struct entry *thread_entry(struct ledger *ledger, const struct snapshot *snapshot,
                                  const struct snapshot_row *row, struct cgroup_cache *cache)
{
    struct entry_key key;
    bool is_new;

    cache += row->cgroup % CACHED_CGROUPS;
    if (!cache->cgroup || cache->offset != row->cgroup)
        *cache = (struct cgroup_cache){row->cgroup, subjects_get(&ledger->subjects, BY_CGROUP,
                                                                 (struct subject_id){0},
                                                                 snapshot_cgroup(snapshot, row))};
    memset(&key, 0, sizeof(key));
    key.thread = row->thread;
    key.cgroup = cache->cgroup;
    key.pid = row->pid;
    key.tid = row->tid;
    stpcpy(key.thread_name, row->thread_name);
    stpcpy(key.process_name, row->process_name);

    struct entry *entry = find_entry(ledger, &key, &is_new);

    if (is_new)
        describe_thread(ledger, entry, row);

    struct process *process = entry->process;

    entry->uid = row->uid;
    entry->thread_ended |= (row->flags & ROW_THREAD_EXITED) != 0;
    if (process && row->flags & ROW_PROCESS_EXITED && !process->ended_in)
        process->ended_in = ledger->snapshot_number;
    if (process && row->opened_ns >= process->latest_opened_ns) {
        process->latest_opened_ns = row->opened_ns;
        process->latest = entry;
    }
    return entry;
}

static struct entry *cpu_entry(struct ledger *ledger, uint32_t cpu, bool idle)
{
    struct entry **entry = &ledger->cpus[cpu].states[idle];
    struct entry_key key;
    bool is_new;

    if (*entry)
        return *entry;
    memset(&key, 0, sizeof(key));
    key.pid = cpu;
    key.tid = idle;
    *entry = find_entry(ledger, &key, &is_new);
    (*entry)->cpu_idle = idle;
    label(ledger, *entry, BY_CPU, (struct subject_id){.number = cpu}, idle ? "idle" : "busy");
    return *entry;
}

static void charge(const struct ledger *ledger, struct tally *tally, uint32_t cpu,
                   const uint64_t *counts)
{
    tally->counted |= ledger->cpus[cpu].columns;
    tally->missed |= ~ledger->cpus[cpu].columns;
    tally->marks |= MARK_RAN;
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
        struct entry_key key;
        bool is_new;

        if (!ended_in || ended_in == ledger->snapshot_number || !(entry->open->marks & MARK_RAN))
            continue;
        memset(&key, 0, sizeof(key));
        key.cgroup = entry->key.cgroup;
        stpcpy(key.process_name, entry->subjects[BY_COMM]->name);

        struct entry *merged = find_entry(ledger, &key, &is_new);

        if (is_new)
            merged->subjects[BY_COMM] = subject_hold(entry->subjects[BY_COMM]);
        merged->thread_ended = true;
        settle(ledger, entry);
        tally_add(&ledger->open, merged->open, entry->open);
        drop_entry(ledger, entry);
    }
}

void ledger_add(struct ledger *ledger, const struct snapshot *snapshot)
{
    struct cgroup_cache cache[CACHED_CGROUPS] = {0};
    bool by_cpu = ledger->scopes & 1U << BY_CPU;

    ledger->snapshot_number++;
    frame_extend(&ledger->open, snapshot);
    for (size_t i = 0; i < snapshot->cpus.count; i++) {
        const struct snapshot_cpu *cpu = &snapshot->cpus.items[i];

        ledger->cpus[cpu->id].columns = cpu->columns;
        /* One that did nothing still has a row. */
        if (by_cpu && cpu->active)
            charge(ledger, cpu_entry(ledger, cpu->id, false)->open, cpu->id,
                   (const uint64_t[COLUMN_LIMIT]){0});
    }
    for (size_t i = 0; i < snapshot->rows.count; i++) {
        const struct snapshot_row *row = &snapshot->rows.items[i];
        const uint64_t *counts = snapshot_counts(snapshot, i);
        bool idle = row->flags & ROW_IDLE;

        if (!idle)
            charge(ledger, &ledger->open.busy.tally, row->cpu, counts);
        if (!choice_includes(ledger->choice, snapshot, row))
            continue;
        if (by_cpu)
            charge(ledger, cpu_entry(ledger, row->cpu, idle)->open, row->cpu, counts);
        if (!idle)
            charge(ledger, thread_entry(ledger, snapshot, row, cache)->open, row->cpu, counts);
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
            drop_entry(ledger, entry);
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

    if (frame->ratio_count && !isnan(tally_ratio(frame, entry->open, 0))) {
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

void ledger_turn(struct ledger *ledger, const struct snapshot *snapshot)
{
    struct entry *entry, *next;

    ledger->frame_number++;
    HASH_ITER (hh, ledger->entries, entry, next) {
        struct tally *finished = entry->open;

        if (finished->marks & MARK_RAN) {
            entry->latest_frame = ledger->frame_number;
            settle(ledger, entry);
            if (ledger->keeps_history)
                record_history(ledger, entry);
        } else if (is_stale(ledger, entry)) {
            drop_entry(ledger, entry);
            continue;
        }
        entry->open = memset(entry->shown, 0, tally_size(&ledger->open));
        entry->shown = finished;
    }
    subjects_sweep(&ledger->subjects, ledger->frame_number);
    ledger->shown = ledger->open;
    frame_begin(&ledger->open, snapshot);
}
