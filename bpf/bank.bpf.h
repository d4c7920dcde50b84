/* Finding a task's record in a CPU's open bank, or adding one from the shared pool. */
#pragma once

#include "task.bpf.h"

enum {
    TID_BITS = 22, /* PID_MAX_LIMIT */

    /* Each change of labels takes a record. A thread gets a few in each bank, and shares some more
     * with the others. Those are so few that all CPUs together set off no early drain. */
    FEW_CHANGES = 8,
    SHARED_CHANGES = 256,
};

/* The next free record, or 0. The pool's lock is taken once per chunk. */
static __always_inline __u32 bank_take_record(struct cpu_record *cpu)
{
    __u32 index = cpu->open.newest + 1;

    if (cpu->open.newest && index % CHUNK_RECORDS)
        return index;

    /* A CPU that found the pool empty takes its lock again only once chunks have come back, which
     * moves the alarm. */
    __u64 alarm = chunk_alarm;

    if (cpu->pool_empty_at == alarm || bpf_map_pop_elem(&free_chunks, &index)) {
        cpu->pool_empty_at = alarm;
        return 0;
    }
    __atomic_fetch_add(&chunks_taken, 1, __ATOMIC_RELAXED);
    if (chunks_taken > chunk_alarm)
        wake_agent(NOTICE_DRAIN, 0);
    return index;
}

/* The agent has zeroed the counts of every free record. */
static __always_inline __u32 bank_open_record(struct cpu_record *cpu, const struct task_view *view,
                                              __u32 changes)
{
    __u32 index = bank_take_record(cpu);
    struct task_record *record = record_at(index);

    if (!index || !record) {
        cpu->open.unrecorded_stints++;
        return fixed_record_index(cpu->bank_id, FIXED_UNKNOWN);
    }
    task_describe(view, record);
    record->bank_id = cpu->bank_id;
    record->changes = changes;
    record->opened_ns = bpf_ktime_get_ns();
    record->first = record->last = cpu->last;
    /* A newborn may have waited on another CPU before it was moved here. */
    if (task_has_had_cpu(view->task, 0))
        record->first.of[LIFE_WAIT_NS] = 0;
    record->previous = cpu->open.newest;
    cpu->open.newest = index;
    return index;
}

/* Returns the entry with this tag, or one to replace: from an earlier bank if there is one. */
static __always_inline struct index_entry *index_find(struct cpu_record *cpu, __u32 tag)
{
    __u32 key = cpu_id(cpu) * index_sets + (tag & (index_sets - 1));
    struct index_set *set = bpf_map_lookup_elem(&record_index, &key);

    if (!set)
        return nullptr;
    for (int way = 0; way < INDEX_WAYS; way++) {
        __u32 difference = set->ways[way].tag ^ tag;

        if (!difference || difference >> TID_BITS)
            return &set->ways[way];
    }
    return &set->ways[cpu->open.newest % INDEX_WAYS];
}

static __always_inline bool bank_allows_change(struct cpu_record *cpu, __u32 changes)
{
    if (changes <= FEW_CHANGES)
        return true;
    if (cpu->open.shared_changes == SHARED_CHANGES)
        return false;
    cpu->open.shared_changes++;
    return true;
}

static __always_inline __u32 bank_record_for(struct cpu_record *cpu, const struct task_view *view)
{
    __u32 tag = (__u32)cpu->bank_id << TID_BITS | view->task->pid;
    struct index_entry *entry = index_find(cpu, tag);
    __u32 changes = 0;

    if (!entry)
        return fixed_record_index(cpu->bank_id, FIXED_UNKNOWN);
    if (entry->tag == tag) {
        struct task_record *record = record_at(entry->record);

        /* Tags repeat every 1,024 generations, when the record may be another CPU's. */
        if (record && record->bank_id == cpu->bank_id && task_has_identity(view, &record->key)) {
            if (!cpu->unnamed && task_has_labels(view, &record->key))
                return entry->record;
            changes = record->changes + 1;
            if (!bank_allows_change(cpu, changes)) {
                task_blur_labels(view, record);
                return entry->record;
            }
        }
    }
    entry->tag = tag;
    entry->record = bank_open_record(cpu, view, changes);
    return entry->record;
}
