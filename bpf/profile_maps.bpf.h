/* The settings and maps of the profiling programs. The loader sizes the maps. */
#pragma once

#include "identity.bpf.h"
#include "profile_records.h"

const volatile enum selection_kind selection;
const volatile __u32 scope_pid;
const volatile bool want_stacks, want_branches, want_idle, is_precise, samples_switches;
const volatile __u32 window_events; /* 0 without --with */
const volatile __u64 tracepoint_period;
const volatile __u64 hash_seed;

bool sampling;
/* By pid. Raised when a process replaces code, so that old addresses get new keys. */
__u32 epochs[EPOCH_SLOTS];

struct scratch {
    struct stack_record record;
    struct branch_record branches[BRANCH_LIMIT];
    __u64 process_hash;
};

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(struct scratch));
} scratches SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(struct profile_cpu));
} cpus SEC(".maps");

/* By a stack_record's key: the counts of every sample but the first. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(key_size, sizeof(__u64));
    __uint(value_size, sizeof(struct sample_counts));
} stacks SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(int));
} rings SEC(".maps");

/* window_events for each CPU. */
struct {
    __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(int));
} counters SEC(".maps");

/* By task: what it counted between its last sample and leaving a CPU. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(key_size, sizeof(__u64));
    __uint(value_size, sizeof(struct window));
} carried SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_CGROUP_ARRAY);
    __uint(max_entries, 1);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(int));
} scope_cgroup SEC(".maps");

static __always_inline struct profile_cpu *this_cpu(void)
{
    __u32 index = bpf_get_smp_processor_id();

    return bpf_map_lookup_elem(&cpus, &index);
}

static __always_inline struct scratch *this_scratch(void)
{
    __u32 zero = 0;

    return bpf_map_lookup_elem(&scratches, &zero);
}
