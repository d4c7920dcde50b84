/* The least that any BPF accounting can do at a switch: be called, and read each counter. */
#include "vmlinux.h"

#include <bpf/bpf_helpers.h>

char LICENSE[] SEC("license") = "GPL";

const volatile __u32 event_count;

struct {
    __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
    __uint(max_entries, 32);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(__u32));
} counters SEC(".maps");

SEC("tp_btf/sched_switch")
int on_switch(void)
{
#pragma unroll
    for (__u32 event = 0; event < 32; event++)
        if (event < event_count)
            bpf_perf_event_read(&counters, event);
    return 0;
}
