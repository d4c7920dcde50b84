/* Charging: what has been counted since the CPU's last reading goes to the running record. A stint
 * is the time for which one record is the running one. */
#pragma once

#include "bank.bpf.h"

enum {
    MAX_ERRNO = 4095
};

/* An interrupt that finds the record busy gives up, and the next charge collects its share. */
static __always_inline bool cpu_enter(struct cpu_record *cpu)
{
    if (cpu->busy)
        return false;
    cpu->busy = true;
    barrier();
    return true;
}

static __always_inline void cpu_leave(struct cpu_record *cpu)
{
    barrier();
    cpu->busy = false;
}

/* Without a record, only takes the readings. */
static __always_inline void charge_events(struct cpu_record *cpu, struct task_record *record,
                                          __u32 mask)
{
    __u32 first = cpu_id(cpu) * event_count;

    if (!mask)
        return;
#pragma unroll
    for (__u32 event = 0; event < TASK_EVENT_LIMIT; event++) {
        if (event >= event_count)
            break;
        if (!(mask & 1U << event))
            continue;

        __u64 reading = bpf_perf_event_read(&counters, first + event);

        if (reading >= (__u64)-MAX_ERRNO) {
            cpu->open.failed_reads++;
            continue;
        }
        if (record)
            record->events[event] += reading - cpu->last_events[event];
        cpu->last_events[event] = reading;
    }
}

static __always_inline void charge_built_in(struct cpu_record *cpu, struct task_record *record,
                                            struct task_struct *task)
{
    if (!task->pid) {
        record->counted.of[LIFE_CPU_NS] += bpf_ktime_get_ns() - cpu->last.of[LIFE_CPU_NS];
        return;
    }

    struct life life = task_life(task);

#pragma unroll
    for (int count = 0; count < LIFE_COUNTS; count++) {
        record->counted.of[count] += life.of[count] - cpu->last.of[count];
        record->last.of[count] = life.of[count];
    }
    record->uid = task->real_cred->uid.val;
}

static __always_inline void stint_begin(struct cpu_record *cpu, struct task_struct *task)
{
    cpu->task = (__u64)task;
    if (!task->pid) {
        /* The scheduler keeps no time for the idle task. */
        cpu->last.of[LIFE_CPU_NS] = bpf_ktime_get_ns();
        cpu->running = fixed_record_index(cpu->owner, FIXED_IDLE);
        return;
    }
    cpu->last = task_life(task);
    cpu->running = bank_record_for(cpu, task);
}

/* Starts a stint for a task that got the CPU unseen: the CPU has just come online, or the kernel
 * did not run the switch program. The agent recovers its built-in counts from its lifetime totals.
 * Not inlined, to keep it out of the way of the usual path. */
static __noinline void stint_recover(struct cpu_record *cpu, struct task_struct *task)
{
    bool missed = cpu->task != 0;

    cpu->open.missed_switches += missed;
    cpu->unnamed = false;
    cpu->split_count = 0;
    if (missed && !task->pid)
        charge_events(cpu, record_at(fixed_record_index(cpu->owner, FIXED_UNKNOWN)), cpu->exact);
    stint_begin(cpu, task);

    struct task_record *record = record_at(cpu->running);

    if (!record || !missed || !task->pid)
        return;
    if (cpu->exact)
        record->flags |= RECORD_ESTIMATED;
    if (task_has_had_cpu(task, 1))
        record->first = (struct life){0};
}

/* The record to charge for the current task. */
static __always_inline struct task_record *stint_record(struct cpu_record *cpu,
                                                        struct task_struct *task)
{
    if (cpu->task != (__u64)task)
        stint_recover(cpu, task);
    return record_at(cpu->running);
}

/* Ends the running stint, apart from its events. True if it still waits for a new name. */
static __always_inline bool stint_end(struct cpu_record *cpu, struct task_record *record,
                                      struct task_struct *task)
{
    bool unnamed = cpu->unnamed;
    struct task_key key;

    charge_built_in(cpu, record, task);
    if (!unnamed)
        return false;

    cpu->unnamed = false;

    task_read_key(task, &key);
    unnamed = !(name_difference(&key.thread_name, &record->key.thread_name) |
                name_difference(&key.process_name, &record->key.process_name));
    record->key.thread_name = key.thread_name;
    record->key.process_name = key.process_name;
    return unnamed;
}

static __always_inline __u64 task_lag_ns(struct task_struct *task)
{
    return bpf_ktime_get_ns() - task->se.sum_exec_runtime;
}

/* A task's CPU time is up to a tick stale when its label changes, so the new label gets time that
 * the old one used. Once the time is current, the fall in its lag behind the clock says how much.
 */
static __always_inline void splits_settle(struct cpu_record *cpu, struct task_struct *task)
{
    __u32 count = cpu->split_count;

    if (!count)
        return;
    cpu->split_count = 0;

    __u64 lag_ns = task_lag_ns(task);

#pragma unroll
    for (int i = SPLIT_LIMIT - 1; i >= 0; i--) {
        if ((__u32)i >= count)
            continue;

        struct task_record *before = record_at(cpu->splits[i].before);
        struct task_record *after = record_at(cpu->splits[i].after);
        __s64 stale_ns = (__s64)(cpu->splits[i].lag_ns - lag_ns);

        if (!before || !after || stale_ns <= 0)
            continue;
        if ((__u64)stale_ns > after->counted.of[LIFE_CPU_NS])
            stale_ns = (__s64)after->counted.of[LIFE_CPU_NS];
        before->counted.of[LIFE_CPU_NS] += stale_ns;
        after->counted.of[LIFE_CPU_NS] -= stale_ns;
    }
}

/* Starts a new stint for the current task, whose cgroup has changed or whose name is about to. */
static __always_inline void stint_split(bool renaming)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct cpu_record *cpu = cpu_at(bpf_get_smp_processor_id());

    if (!cpu || !cpu->active || !cpu_enter(cpu))
        return;

    struct task_record *record = stint_record(cpu, task);
    __u32 before = cpu->running;

    if (record) {
        charge_events(cpu, record, cpu->exact);
        stint_end(cpu, record, task);
    }
    cpu->unnamed = renaming;
    stint_begin(cpu, task);

    struct split split = {before, cpu->running, task_lag_ns(task)};
    __u64 count = cpu->split_count;

    /* Older verifiers need the bound on the very register that indexes. */
    barrier_var(count);
    if (split.after != before && count < SPLIT_LIMIT) {
        cpu->splits[count] = split;
        cpu->split_count++;
    }
    cpu_leave(cpu);
}
