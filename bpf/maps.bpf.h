/* The settings and maps of the accounting programs. The agent sizes every map before loading. */
#pragma once

#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "records.h"

/* Fixed before loading, so that the verifier deletes what they make unreachable. */
const volatile __u32 event_count;
const volatile __u32 tracepoint_events; /* a mask; they may add any amount at once */
const volatile __u32 index_sets;        /* per CPU; a power of two */
const volatile bool in_pid_namespace;

__u64 chunks_taken;
__u64 chunk_alarm;   /* the agent is woken when chunks_taken passes this */
int relabelled_left; /* of RELABELLED_LIMIT; each drain fills it again */

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(struct cpu_record));
} cpus SEC(".maps");

/* Every CPU's fixed records, then the pool that all CPUs take chunks from. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(struct task_record));
} records SEC(".maps");

/* The first record of each free chunk. */
struct {
    __uint(type, BPF_MAP_TYPE_STACK);
    __uint(value_size, sizeof(__u32));
} free_chunks SEC(".maps");

/* Mappable only because that aligns each set with a cache line. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(struct index_set));
} record_index SEC(".maps");

/* Indexed by cpu * event_count + event. */
struct {
    __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(__u32));
} counters SEC(".maps");

/* What the last walk of a CPU's queues found. These records have no events. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, WAITER_LIMIT);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, __builtin_offsetof(struct task_record, events));
} waiters SEC(".maps");

enum {
    NOTICE_BYTES = 512 * 1024
};

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, NOTICE_BYTES);
} notices SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(struct notice));
} notice_scratch SEC(".maps");

static __always_inline struct cpu_record *cpu_at(__u32 id)
{
    return bpf_map_lookup_elem(&cpus, &id);
}

static __always_inline struct task_record *record_at(__u32 index)
{
    return bpf_map_lookup_elem(&records, &index);
}

static __always_inline __u32 cpu_id(const struct cpu_record *cpu)
{
    return cpu->bank_id >> BANK_CPU_SHIFT;
}

static __always_inline void wake_agent(enum notice_kind kind, __u64 subject)
{
    struct notice_head head = {kind, subject};

    /* A ring too full for this has woken the agent already. */
    bpf_ringbuf_output(&notices, &head, sizeof(head), BPF_RB_FORCE_WAKEUP);
}
