/* The few kernel types that the programs read. The loader relocates every field from the running
 * kernel's BTF, so order and padding here mean nothing, and one header serves every architecture.
 */
#pragma once

typedef unsigned char __u8;
typedef unsigned short __u16;
typedef unsigned int __u32;
typedef unsigned long long __u64;
typedef int __s32;
typedef long long __s64;
typedef __u16 __be16;
typedef __u32 __be32;
typedef __u32 __wsum;

enum bpf_map_type {
    BPF_MAP_TYPE_HASH = 1,
    BPF_MAP_TYPE_ARRAY = 2,
    BPF_MAP_TYPE_PERF_EVENT_ARRAY = 4,
    BPF_MAP_TYPE_PERCPU_ARRAY = 6,
    BPF_MAP_TYPE_CGROUP_ARRAY = 8,
    BPF_MAP_TYPE_STACK = 23,
    BPF_MAP_TYPE_RINGBUF = 27,
};

enum {
    BPF_F_MMAPABLE = 1 << 10,
    BPF_RB_AVAIL_DATA = 0,
    BPF_RB_NO_WAKEUP = 1,
    BPF_RB_FORCE_WAKEUP = 2,
    TASK_RUNNING = 0,
    TASK_DEAD = 0x80,
    PF_KTHREAD = 0x00200000,
    PIDTYPE_TGID = 1,
};

enum perf_event_state {
    PERF_EVENT_STATE_ACTIVE = 1
};

struct bpf_perf_event_value {
    __u64 counter, enabled, running;
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

typedef struct {
    int counter;
} atomic_t;

typedef struct {
    __u32 val;
} kuid_t;

struct bpf_perf_event_data {
    __u64 sample_period;
};

struct cred {
    kuid_t uid;
};

struct kernfs_node {
    __u64 id;
};

struct cgroup_root {
    int hierarchy_id;
};

struct cgroup {
    struct kernfs_node *kn;
    struct cgroup_root *root;
};

struct css_set {
    struct cgroup *dfl_cgrp;
};

struct upid {
    int nr;
    struct pid_namespace *ns;
};

struct pid {
    unsigned int level;
    struct upid numbers[1];
};

struct signal_struct {
    atomic_t live;
    struct pid *pids[4];
};

struct list_head {
    struct list_head *next, *prev;
};

struct rt_prio_array {
    struct list_head queue[100];
};

struct rt_rq {
    struct rt_prio_array active;
    unsigned int rt_nr_running;
};

struct rq {
    struct rt_rq rt;
    __u64 clock;
    struct list_head cfs_tasks;
};

struct cfs_rq {
    struct rq *rq;
};

struct sched_entity {
    struct list_head group_node;
    __u64 sum_exec_runtime;
    struct cfs_rq *cfs_rq;
};

struct sched_rt_entity {
    struct list_head run_list;
};

struct sched_info {
    unsigned long pcount;
    unsigned long long run_delay;
    unsigned long long last_queued;
};

struct file {
    void *private_data;
};

struct fdtable {
    struct file **fd;
};

struct files_struct {
    struct fdtable *fdt;
};

struct hw_perf_event {
    __u64 config;
    unsigned long config_base;
    int idx;
};

struct perf_event {
    enum perf_event_state state;
    struct hw_perf_event hw;
};

struct mm_struct {
    unsigned long exec_vm;
};

struct task_struct {
    unsigned int __state;
    unsigned int flags;
    struct sched_entity se;
    struct sched_rt_entity rt;
    struct sched_info sched_info;
    int pid;
    int tgid;
    struct task_struct *real_parent;
    struct task_struct *group_leader;
    struct pid *thread_pid;
    __u64 start_time;
    __u64 self_exec_id;
    struct mm_struct *mm;
    unsigned long nvcsw;
    unsigned long nivcsw;
    unsigned long min_flt;
    unsigned long maj_flt;
    struct cred *real_cred;
    char comm[16];
    struct files_struct *files;
    struct signal_struct *signal;
    struct css_set *cgroups;
};

#pragma clang attribute pop
