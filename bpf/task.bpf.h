/* Everything that is read from a task_struct, with the differences between kernels. */
#pragma once

#include "maps.bpf.h"

/* sched_info needs CONFIG_SCHED_INFO. */
static __always_inline struct life task_life(struct task_struct *task)
{
    return (struct life){{
        [LIFE_CPU_NS] = task->se.sum_exec_runtime,
        [LIFE_WAIT_NS] = bpf_core_field_exists(task->sched_info) ? task->sched_info.run_delay : 0,
        [LIFE_FAULTS] = task->min_flt + task->maj_flt,
    }};
}

/* The count rises just after the switch tracepoint. */
static __always_inline bool task_has_had_cpu(struct task_struct *task, __u64 times)
{
    return bpf_core_field_exists(task->sched_info) && task->sched_info.pcount == times;
}

static __always_inline __u64 task_cgroup_id(struct task_struct *task)
{
    return task->cgroups->dfl_cgrp->kn->id;
}

static __always_inline void task_read_name(struct task_struct *task, union task_name *name)
{
    const __u64 *words = (const __u64 *)task->comm;

    name->words[0] = words[0];
    name->words[1] = words[1];
}

static __always_inline void task_read_key(struct task_struct *task, struct task_key *key)
{
    key->task = (__u64)task;
    key->started_ns = task->start_time;
    key->cgroup_id = task_cgroup_id(task);
    task_read_name(task, &key->thread_name);
    task_read_name(task->group_leader, &key->process_name);
}

static __always_inline __u64 name_difference(const union task_name *a, const union task_name *b)
{
    return (a->words[0] ^ b->words[0]) | (a->words[1] ^ b->words[1]);
}

static __always_inline bool task_has_key(struct task_struct *task, const struct task_key *key)
{
    union task_name name;

    if (key->task != (__u64)task || key->started_ns != task->start_time ||
        key->cgroup_id != task_cgroup_id(task))
        return false;
    task_read_name(task, &name);
    if (name_difference(&name, &key->thread_name))
        return false;
    task_read_name(task->group_leader, &name);
    return !name_difference(&name, &key->process_name);
}

/* Before 6.5 `numbers` is declared with one element, so the verifier refuses direct loads. */
static __always_inline struct upid *pid_at_level(struct pid *pid, __u32 level)
{
    return (void *)pid + bpf_core_field_offset(pid->numbers) +
           level * bpf_core_type_size(struct upid);
}

static __always_inline __u32 pid_in_agent_namespace(struct pid *pid)
{
    if (!pid || pid->level < pid_namespace_level)
        return 0;

    struct upid *upid = pid_at_level(pid, pid_namespace_level);

    return (__u64)BPF_CORE_READ(upid, ns) == pid_namespace ? BPF_CORE_READ(upid, nr) : 0;
}

enum {
    ANCESTOR_LIMIT = 256
};

/* The idle task, with id 0, is at the top. A global function is verified only once. */
__noinline int descends_from_agent(__u64 address)
{
    struct task_struct *task = (struct task_struct *)address;

    for (int generation = 0; generation < ANCESTOR_LIMIT && mark_descendants; generation++) {
        task = BPF_CORE_READ(task, real_parent);

        int tgid = BPF_CORE_READ(task, tgid);

        if (tgid == 0 || tgid == agent_tgid)
            return tgid != 0;
    }
    return false;
}

static __always_inline void task_describe(struct task_struct *task, struct task_record *record)
{
    /* A reaped thread may still run. Its leader can be freed by then; its signal_struct cannot. */
    bool orphaned = task->group_leader->signal != task->signal;

    if (in_pid_namespace) {
        record->tid = pid_in_agent_namespace(task->thread_pid);
        record->pid = pid_in_agent_namespace(task->signal->pids[PIDTYPE_TGID]);
        orphaned |= !task->thread_pid;
    } else {
        record->tid = task->pid;
        record->pid = task->tgid;
    }
    record->flags = task->flags & PF_KTHREAD ? RECORD_KERNEL_THREAD : 0;
    if (orphaned)
        record->flags |= RECORD_ORPHANED;
    record->process_started_ns = task->group_leader->start_time;
    task_read_key(task, &record->key);
    /* Read back from the map, the address is a plain number to the verifier. */
    barrier();
    if (mark_descendants && descends_from_agent(record->key.task))
        record->flags |= RECORD_DESCENDANT;
}
