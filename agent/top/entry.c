#include "top/entry.h"

/* A new entry has no subject but its cgroup. */
static struct entry *find_entry(struct ledger *ledger, const struct entry_key *key)
{
    unsigned hash;
    struct entry *entry;

    HASH_VALUE(key, sizeof(*key), hash);
    HASH_FIND_BYHASHVALUE(hh, ledger->entries, key, sizeof(*key), hash, entry);
    if (entry)
        return entry;

    entry = memory_new(1, entry_size(ledger));
    entry->open = (struct tally *)(entry + 1);
    entry->shown = (struct tally *)((char *)entry->open + tally_size(&ledger->open));
    entry->key = *key;
    entry->subjects[BY_CGROUP] = subject_hold(key->cgroup);
    entry->place = (uint32_t)ledger->list.count;
    *vector_extend(&ledger->list, 1) = entry;
    HASH_ADD_BYHASHVALUE(hh, ledger->entries, key, sizeof(*key), hash, entry);
    return entry;
}

void entry_drop(struct ledger *ledger, struct entry *entry)
{
    struct process *process = entry->process;

    if (process && process->latest == entry)
        process->latest = nullptr;
    if (process && --process->entries == 0) {
        HASH_DEL(ledger->processes, process);
        free(process);
    }
    if (ledger->recent[entry->key.thread % RECENT_THREADS] == entry)
        ledger->recent[entry->key.thread % RECENT_THREADS] = nullptr;
    if (entry->subjects[BY_CPU])
        ledger->cpus[entry->key.pid].states[entry->cpu_idle] = nullptr;
    for (enum top_scope scope = 0; scope < TOP_SCOPE_COUNT; scope++)
        subject_release(&ledger->subjects, entry->subjects[scope]);
    ledger->list.items[entry->place] = nullptr;
    HASH_DEL(ledger->entries, entry);
    free(entry);
}

void entries_close_gaps(struct ledger *ledger)
{
    uint32_t kept = 0;

    /* Moving touches every entry, so it waits until it is worth that. */
    if (ledger->list.count <= 2 * HASH_COUNT(ledger->entries))
        return;
    for (struct entry *entry = ledger->entries; entry; entry = entry->hh.next) {
        entry->place = kept;
        ledger->list.items[kept++] = entry;
    }
    ledger->list.count = kept;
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
    label(ledger, entry, BY_COMM, (struct subject_id){}, comm);
    label(ledger, entry, BY_PROCESS, id, row->process_name);
    label(ledger, entry, BY_THREAD, (struct subject_id){row->thread_started_ns, row->pid, row->tid},
          row->thread_name);
    entry->thread_started_ns = row->thread_started_ns;
    if (row->flags & ROW_UNKNOWN)
        return;

    unsigned hash = id.number ?: (unsigned)(id.started_ns >> 8);

    HASH_FIND_BYHASHVALUE(hh, ledger->processes, &id, sizeof(id), hash, entry->process);
    if (!entry->process) {
        entry->process = memory_new(1, sizeof(*entry->process));
        entry->process->id = id;
        HASH_ADD_BYHASHVALUE(hh, ledger->processes, id, sizeof(id), hash, entry->process);
    }
    entry->process->entries++;
}

static struct subject *cgroup_of(struct ledger *ledger, const struct snapshot *snapshot,
                                 const struct snapshot_row *row, struct cgroup_cache *cache)
{
    struct cached_cgroup *slot = &cache->slots[row->cgroup % ARRAY_SIZE(cache->slots)];

    if (!slot->cgroup || slot->offset != row->cgroup) {
        slot->offset = row->cgroup;
        slot->cgroup = subjects_get(&ledger->subjects, BY_CGROUP, (struct subject_id){},
                                    snapshot_cgroup(snapshot, row));
    }
    return slot->cgroup;
}

struct entry *entry_of_thread(struct ledger *ledger, const struct snapshot *snapshot,
                              const struct snapshot_row *row, struct cgroup_cache *cache)
{
    struct entry_key key = {.thread = row->thread,
                            .cgroup = cgroup_of(ledger, snapshot, row, cache),
                            .pid = row->pid,
                            .tid = row->tid};

    stpcpy(key.thread_name, row->thread_name);
    stpcpy(key.process_name, row->process_name);

    struct entry **recent = &ledger->recent[row->thread % RECENT_THREADS];

    if (!*recent || memcmp(&(*recent)->key, &key, sizeof(key)) != 0)
        *recent = find_entry(ledger, &key);

    struct entry *entry = *recent;

    if (!entry->subjects[BY_COMM])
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

void entry_prefetch(const struct ledger *ledger, const struct snapshot_row *row)
{
    const struct entry *entry = ledger->recent[row->thread % RECENT_THREADS];

    if (entry)
        memory_prefetch(entry, entry_size(ledger));
}

struct entry *entry_of_cpu(struct ledger *ledger, uint32_t cpu, bool idle)
{
    struct entry **entry = &ledger->cpus[cpu].states[idle];

    if (*entry)
        return *entry;
    *entry = find_entry(ledger, &(struct entry_key){.pid = cpu, .tid = idle});
    (*entry)->cpu_idle = idle;
    label(ledger, *entry, BY_CPU, (struct subject_id){.number = cpu}, idle ? "idle" : "busy");
    return *entry;
}

struct entry *entry_of_ended(struct ledger *ledger, const struct entry *ended)
{
    struct entry_key key = {.cgroup = ended->key.cgroup};

    stpcpy(key.process_name, ended->subjects[BY_COMM]->name);

    struct entry *merged = find_entry(ledger, &key);

    if (!merged->subjects[BY_COMM])
        merged->subjects[BY_COMM] = subject_hold(ended->subjects[BY_COMM]);
    merged->thread_ended = true;
    return merged;
}
