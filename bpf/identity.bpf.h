/* A task as the process that loaded the programs sees it: its ids, and whether it is a descendant.
 */
#pragma once

#include "kfuncs.bpf.h"

enum {
    ANCESTOR_LIMIT = 256
};

const volatile bool mark_descendants;

__u64 pid_namespace;
__u32 pid_namespace_level;
int agent_tgid;

/* Before 6.5 `numbers` is declared with one element, so the verifier refuses direct loads. */
static __always_inline struct upid *pid_at_level(struct pid *pid, __u32 level)
{
    return (void *)pid + bpf_core_field_offset(pid->numbers) +
           level * bpf_core_type_size(struct upid);
}

static __always_inline __u32 pid_in_agent_namespace(struct pid *pid)
{
    if (!pid || KERNEL_READ(pid, level) < pid_namespace_level)
        return 0;

    struct upid *upid = pid_at_level(pid, pid_namespace_level);

    return (__u64)KERNEL_READ(upid, ns) == pid_namespace ? KERNEL_READ(upid, nr) : 0;
}

static __always_inline struct pid *process_pid(struct task_struct *task)
{
    struct signal_struct *signal = KERNEL_READ(task, signal);

    return KERNEL_READ(signal, pids[PIDTYPE_TGID]);
}

/* The idle task, with id 0, is at the top. A global function is verified only once. */
__noinline int descends_from_agent(__u64 address)
{
    struct task_struct *task = (struct task_struct *)address;

    for (int generation = 0; generation < ANCESTOR_LIMIT && mark_descendants; generation++) {
        task = KERNEL_READ(task, real_parent);

        int tgid = KERNEL_READ(task, tgid);

        if (tgid == 0 || tgid == agent_tgid)
            return tgid != 0;
    }
    return false;
}

/* The agent runs this once, if the programs need to know who it is. */
SEC("raw_tp")
int identify_agent(void *context)
{
    struct task_struct *task = (struct task_struct *)bpf_get_current_task();
    struct pid *pid = KERNEL_READ(task, thread_pid);

    agent_tgid = KERNEL_READ(task, tgid);
    pid_namespace_level = KERNEL_READ(pid, level);

    struct upid *upid = pid_at_level(pid, pid_namespace_level);

    pid_namespace = (__u64)KERNEL_READ(upid, ns);
    return 0;
}
