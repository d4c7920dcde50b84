/* Tells the agent the paths of cgroups, which may be gone before it could ask.
 *
 * cgroup_notify_populated would leave out those that never have a task, but must not be used: once
 * it is on, the kernel builds the path of every ancestor with interrupts off, in time cubic in a
 * depth that any user can choose. */
#pragma once

#include "kfuncs.bpf.h"
#include "maps.bpf.h"

/* The kernel holds one lock around all of these tracepoints, so the scratch notice is safe. */
static __always_inline int announce_cgroup(const __u64 *arguments)
{
    struct cgroup *cgroup = UNTRUSTED((struct cgroup *)arguments[0]);
    __u32 zero = 0;
    struct notice *notice = bpf_map_lookup_elem(&notice_scratch, &zero);

    if (!notice || cgroup->root->hierarchy_id != 0)
        return 0;

    long size = bpf_probe_read_kernel_str(notice->path, CGROUP_PATH_SIZE, (void *)arguments[1]);
    __u64 unread = bpf_ringbuf_query(&notices, BPF_RB_AVAIL_DATA);

    /* The last half of the ring is kept for usual paths. If one is lost, the agent counts that when
     * it cannot find it. */
    if (size <= 0 || (size > USUAL_PATH_SIZE && unread > NOTICE_BYTES / 2))
        return 0;
    notice->head = (struct notice_head){NOTICE_CGROUP, cgroup->kn->id};
    /* Each drain reads the ring, so the agent is woken only to keep it from filling. */
    bpf_ringbuf_output(&notices, notice, sizeof(notice->head) + size,
                       unread > NOTICE_BYTES / 8 ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
    return 0;
}

SEC("tp_btf/cgroup_mkdir")
int on_cgroup_mkdir(const __u64 *arguments)
{
    return announce_cgroup(arguments);
}

SEC("tp_btf/cgroup_rmdir")
int on_cgroup_rmdir(const __u64 *arguments)
{
    return announce_cgroup(arguments);
}
