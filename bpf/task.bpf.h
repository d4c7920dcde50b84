/* Everything that is read from a task_struct, with the differences between kernels. */
#pragma once

#include "identity.bpf.h"
#include "maps.bpf.h"

/* A task, with every pointer already followed. In 6.12 the verifier searches the kernel's
 * types several times whenever a path reaches the load of a pointer, which took seconds when the
 * loads came after branches. So each program takes its views first. */
struct task_view {
    struct task_struct *task;
    struct task_struct *leader;
    const struct cred *credentials;
    __u64 cgroup_id;
    bool descent_known;
    int descends;
};

static __always_inline __u64 task_cgroup_id(struct task_struct *task)
{
    return task->cgroups->dfl_cgrp->kn->id;
}

static __always_inline void task_view_take(struct task_view *view, struct task_struct *task)
{
    view->task = task;
    view->leader = task->group_leader;
    view->credentials = task->real_cred;
    view->cgroup_id = task_cgroup_id(task);
    view->descent_known = false;
    barrier();
}

/* Linux 6.12 refuses a call to a global function while preemption is disabled, so a program that
 * disables it asks first, and puts the answer in its view. */
static __always_inline int current_task_descends(void)
{
    return mark_descendants ? descends_from_agent(bpf_get_current_task()) : 0;
}

/* A switch is counted just before its tracepoint. */
static __always_inline __u64 task_switches(struct task_struct *task)
{
    return task->nvcsw + task->nivcsw;
}

/* sched_info needs CONFIG_SCHED_INFO. */
static __always_inline struct life task_life(struct task_struct *task)
{
    return (struct life){{
        [LIFE_CPU_NS] = task->se.sum_exec_runtime,
        [LIFE_WAIT_NS] = bpf_core_field_exists(task->sched_info) ? task->sched_info.run_delay : 0,
        [LIFE_SWITCHES] = task_switches(task),
        [LIFE_FAULTS] = task->min_flt + task->maj_flt,
    }};
}

/* The count rises just after the switch tracepoint. */
static __always_inline bool task_has_had_cpu(struct task_struct *task, __u64 times)
{
    return bpf_core_field_exists(task->sched_info) && task->sched_info.pcount == times;
}

static __always_inline void task_read_name(struct task_struct *task, union task_name *name)
{
    const __u64 *words = (const __u64 *)task->comm;

    name->words[0] = words[0];
    name->words[1] = words[1];
}

static __always_inline bool task_has_name(struct task_struct *task, const union task_name *name)
{
    const __u64 *words = (const __u64 *)task->comm;

    return words[0] == name->words[0] && words[1] == name->words[1];
}

static __always_inline bool task_has_names(const struct task_view *view, const struct task_key *key)
{
    return task_has_name(view->task, &key->thread_name) &&
           task_has_name(view->leader, &key->process_name);
}

static __always_inline void task_read_names(const struct task_view *view, struct task_key *key)
{
    task_read_name(view->task, &key->thread_name);
    task_read_name(view->leader, &key->process_name);
}

static __always_inline bool task_has_identity(const struct task_view *view,
                                              const struct task_key *key)
{
    return key->task == (__u64)view->task && key->started_ns == view->task->start_time;
}

static __always_inline bool task_has_labels(const struct task_view *view,
                                            const struct task_key *key)
{
    return key->cgroup_id == view->cgroup_id && task_has_names(view, key);
}

/* Marks the labels in which the task now differs from its record. */
static __always_inline void task_blur_labels(const struct task_view *view,
                                             struct task_record *record)
{
    const struct task_key *key = &record->key;

    record->flags |=
        RECORD_RESTLESS |
        (task_has_name(view->task, &key->thread_name) ? 0 : RECORD_MANY_THREAD_NAMES) |
        (task_has_name(view->leader, &key->process_name) ? 0 : RECORD_MANY_PROCESS_NAMES) |
        (view->cgroup_id == key->cgroup_id ? 0 : RECORD_MANY_CGROUPS);
}

/* Adds what depends on who the agent is. The address is a plain number to the verifier. */
static __always_inline void task_describe_for_agent(struct task_struct *task,
                                                    struct task_record *record, bool descends)
{
    if (descends)
        record->flags |= RECORD_DESCENDANT;
    if (!in_pid_namespace)
        return;

    struct pid *thread_pid = KERNEL_READ(task, thread_pid);

    record->tid = pid_in_agent_namespace(thread_pid);
    record->pid = pid_in_agent_namespace(process_pid(task));
    if (!thread_pid)
        record->flags |= RECORD_ORPHANED;
}

static __always_inline void task_describe(const struct task_view *view, struct task_record *record)
{
    struct task_struct *task = view->task;

    record->key.task = (__u64)task;
    record->key.started_ns = task->start_time;
    record->key.cgroup_id = view->cgroup_id;
    task_read_names(view, &record->key);
    record->process_started_ns = view->leader->start_time;
    record->uid = view->credentials->uid.val;
    record->flags = task->flags & PF_KTHREAD ? RECORD_KERNEL_THREAD : 0;
    /* A reaped thread may still run, and its leader's memory may by then be another task's. */
    if (view->leader->tgid != task->tgid)
        record->flags |= RECORD_ORPHANED;

    record->tid = task->pid;
    record->pid = task->tgid;

    /* Read back from the map, the address is a plain number to the verifier. */
    barrier();
    struct task_struct *plain = (struct task_struct *)record->key.task;

    task_describe_for_agent(
        plain, record,
        mark_descendants &&
            (view->descent_known ? view->descends : descends_from_agent((__u64)plain)));
}
