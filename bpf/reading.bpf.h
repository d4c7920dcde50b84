/* A reading: what the CPU's counters have counted since the last one goes to a record. */
#pragma once

#include "maps.bpf.h"

enum {
    MAX_ERRNO = 4095,
    LONGEST_READ_NS = 100000, /* of one counter; the CPU was taken away during a longer one */
};

/* Without a record, only takes the readings. */
static __always_inline void charge_events(struct cpu_record *cpu, struct task_record *record,
                                          __u32 mask)
{
    __u32 counter = cpu_id(cpu) * event_count;

#pragma nounroll
    for (__u64 event = 0; mask && event < event_count && event < TASK_EVENT_LIMIT;
         event++, counter++, mask >>= 1) {
        if (!(mask & 1))
            continue;

        __u64 reading = bpf_perf_event_read(&counters, counter);

        if (reading >= (__u64)-MAX_ERRNO) {
            cpu->open.failed_reads++;
            continue;
        }

        __u64 rise = reading - cpu->last_events[event];

        cpu->last_events[event] = reading;
        if (!record)
            continue;
        if (rise_is_a_jump(rise) && !(tracepoint_events >> event & 1))
            cpu->open.jumped_reads++;
        else
            record->events[event] += rise;
    }
}

/* The time since the last call, less what reading the clock costs. */
static __always_inline __s64 timing_lap(struct cpu_record *cpu)
{
    __u64 before_ns = cpu->timed_at_ns;

    cpu->timed_at_ns = bpf_ktime_get_ns();

    __u64 lap_ns = cpu->timed_at_ns - before_ns;

    return lap_ns < (__u64)LONGEST_READ_NS * (1 + event_count)
               ? (__s64)(lap_ns - cpu->clock_cost_ns)
               : 0;
}

static __always_inline void timing_start(struct cpu_record *cpu)
{
    cpu->clock_cost_ns = 0;
    timing_lap(cpu); /* warms the clock's own data */
    timing_lap(cpu);
    cpu->clock_cost_ns = timing_lap(cpu);
}

static __always_inline void timing_end_reading(struct cpu_record *cpu)
{
    cpu->timing.readings_ns += timing_lap(cpu);
    cpu->timing.readings++;
}

/* For this CPU's rarer readings, which tell the agent the price of all. A global function is
 * verified only once. */
__noinline int charge_events_timed(__u32 index, __u32 mask)
{
    struct cpu_record *cpu = cpu_at(bpf_get_smp_processor_id());
    struct task_record *record = record_at(index);

    if (!cpu || !record || !mask)
        return 0;
    timing_start(cpu);
    charge_events(cpu, record, mask);
    timing_end_reading(cpu);
    return 0;
}
