/* The cgroup in which each recent task first runs.
 *
 * Some kernels skip the switch program now and then. If a new task gets the CPU that way and then
 * moves itself, no record has the cgroup that it left, and the kernel has forgotten it too. */
#pragma once

#include "task.bpf.h"

enum {
    BIRTH_SLOTS = 1024
};

struct birth {
    __u64 started_ns;
    __u64 cgroup_id;
};

/* Indexed by thread id. A later birth takes an earlier one's place. */
static struct birth births[BIRTH_SLOTS];

static __always_inline struct birth *birth_of(struct task_struct *task)
{
    return &births[(__u32)task->pid % BIRTH_SLOTS];
}

static __always_inline void birth_note(struct task_struct *task)
{
    __u64 cgroup_id = task_cgroup_id(task);

    if (task_has_had_cpu(task, 0))
        *birth_of(task) = (struct birth){task->start_time, cgroup_id};
}

/* For the current task, which has just moved. */
static __always_inline __u64 cgroup_just_left(struct task_struct *task)
{
    struct birth birth = *birth_of(task);
    bool is_new = task_has_had_cpu(task, 1) && birth.started_ns == task->start_time;

    return is_new ? birth.cgroup_id : CGROUP_BEFORE;
}
