/* Finds the tasks that are waiting for a CPU. The kernel adds a wait to its task only when it ends,
 * which for a starved one may be minutes later.
 *
 * The agent runs this for each CPU that it has flushed. It walks that CPU's queues, so it costs in
 * proportion to the runnable tasks, and a wake-up costs nothing.
 *
 * Weaknesses: the queues may change under the walk, which then ends early; the next drain makes
 * that good. The deadline and sched_ext classes have queues of other kinds, which are not walked.
 */
#pragma once

#include "task.bpf.h"

enum {
    REAL_TIME_PRIORITIES = 100,
    WALK_LIMIT = 2 * WAITER_LIMIT,
    LEAST_WAIT_NS = 10000000, /* a shorter one is not worth a row */
};

static __u32 waiter_count;

/* The verifier allows no arithmetic on a pointer, but forgets the type of one that was in a map. */
static __always_inline __u64 plain_number(const void *pointer)
{
    static volatile __u64 stored;

    stored = (__u64)pointer;
    return stored;
}

/* The way from a task to its CPU's queues needs CONFIG_FAIR_GROUP_SCHED. */
static __always_inline bool kernel_shows_queues(void)
{
    return bpf_core_field_exists(((struct sched_entity *)nullptr)->cfs_rq) &&
           bpf_core_field_exists(((struct task_struct *)nullptr)->sched_info);
}

/* As task_describe, for a task whose address is a plain number to the verifier. */
static __always_inline void waiter_describe(struct task_struct *task, struct task_record *record)
{
    struct task_struct *leader = KERNEL_READ(task, group_leader);
    struct cred *credentials = KERNEL_READ(task, real_cred);
    struct css_set *cgroups = KERNEL_READ(task, cgroups);
    struct cgroup *cgroup = KERNEL_READ(cgroups, dfl_cgrp);
    struct kernfs_node *directory = KERNEL_READ(cgroup, kn);

    record->key.task = (__u64)task;
    record->key.started_ns = KERNEL_READ(task, start_time);
    record->key.cgroup_id = KERNEL_READ(directory, id);
    KERNEL_READ_NAME(task, &record->key.thread_name);
    KERNEL_READ_NAME(leader, &record->key.process_name);
    record->process_started_ns = KERNEL_READ(leader, start_time);
    record->uid = KERNEL_READ(credentials, uid.val);
    record->flags = KERNEL_READ(task, flags) & PF_KTHREAD ? RECORD_KERNEL_THREAD : 0;
    record->tid = KERNEL_READ(task, pid);
    record->pid = KERNEL_READ(task, tgid);
    if (KERNEL_READ(leader, tgid) != (int)record->pid)
        record->flags |= RECORD_ORPHANED;
    task_describe_for_agent(task, record, mark_descendants && descends_from_agent((__u64)task));
    record->first = (struct life){{
        [LIFE_CPU_NS] = KERNEL_READ(task, se.sum_exec_runtime),
        [LIFE_WAIT_NS] = KERNEL_READ(task, sched_info.run_delay),
        [LIFE_SWITCHES] = KERNEL_READ(task, nvcsw) + KERNEL_READ(task, nivcsw),
        [LIFE_FAULTS] = KERNEL_READ(task, min_flt) + KERNEL_READ(task, maj_flt),
    }};
}

/* False if the walk is to end: there is no more room, or this is no task of that queue. Global
 * functions are verified only once. */
__noinline int note_waiter(__u64 address, __u64 queues)
{
    if (!kernel_shows_queues())
        return false;

    struct task_struct *task = (struct task_struct *)address;
    struct cfs_rq *fair_queue = KERNEL_READ(task, se.cfs_rq);
    __u32 index = waiter_count;
    struct task_record *record = bpf_map_lookup_elem(&waiters, &index);

    if (!record || (__u64)KERNEL_READ(fair_queue, rq) != queues)
        return false;

    /* The queue's clock is up to a tick old, so this is never more than the kernel will add. */
    __u64 queued_ns = KERNEL_READ(task, sched_info.last_queued);
    __s64 wait_ns = (__s64)(KERNEL_READ((struct rq *)queues, clock) - queued_ns);

    if (!queued_ns || wait_ns < LEAST_WAIT_NS)
        return true;
    waiter_describe(task, record);
    record->opened_ns = bpf_ktime_get_ns();
    record->last = record->first;
    record->last.of[LIFE_WAIT_NS] += wait_ns;

    /* If the wait has ended meanwhile, the total that was read may already have it. */
    barrier();
    if (KERNEL_READ(task, sched_info.last_queued) == queued_ns)
        waiter_count++;
    return true;
}

/* From the tail, where the fair class has those that have waited longest. `offset` is that of the
 * list's node in a task. */
__noinline int walk_queue(__u64 head, __u64 offset, __u64 queues)
{
    __u64 node = head;

    for (int step = 0; step < WALK_LIMIT; step++) {
        __u64 previous = plain_number(KERNEL_READ((struct list_head *)node, prev));

        /* A task that has just left the list leads to itself. */
        if (previous == head || previous == node || !note_waiter(previous - offset, queues))
            break;
        node = previous;
    }
    return 0;
}

/* The argument is the CPU. Returns how many records of `waiters` it has filled. */
SEC("raw_tp")
int find_waiters(const __u64 *arguments)
{
    struct cpu_record *cpu = cpu_at(arguments[0]);
    struct task_struct *task = nullptr;

    if (!kernel_shows_queues() || !cpu || !cpu->queues)
        return 0;

    struct rq *queues = (struct rq *)cpu->queues;
    __u64 lists = (__u64)queues + bpf_core_field_offset(queues->rt.active.queue);

    waiter_count = 0;
    if (KERNEL_READ(queues, rt.rt_nr_running))
        for (int priority = 0; priority < REAL_TIME_PRIORITIES; priority++)
            walk_queue(lists + priority * sizeof(struct list_head),
                       bpf_core_field_offset(task->rt.run_list), (__u64)queues);
    walk_queue((__u64)queues + bpf_core_field_offset(queues->cfs_tasks),
               bpf_core_field_offset(task->se.group_node), (__u64)queues);
    return (int)waiter_count;
}
