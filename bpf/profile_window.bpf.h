/* For --with: what the running thread has counted since its previous sample, on any CPU. */
#pragma once

#include "profile_maps.bpf.h"
#include "records.h"

#define FIRST_ERROR ((__u64) - 4095)

/* An overflow can interrupt the context switch. Nothing else nests, so no atomics are needed. */
static __always_inline bool window_enter(struct profile_cpu *cpu)
{
    if (*(volatile __u64 *)&cpu->busy)
        return false;
    cpu->busy = true;
    barrier();
    return true;
}

static __always_inline void window_leave(struct profile_cpu *cpu)
{
    barrier();
    cpu->busy = false;
}

/* An id alone may come to be another task's. */
static __always_inline struct stint stint_of(struct task_struct *task)
{
    return (struct stint){task->start_time ^ (__u64)task->pid << 40, task->nvcsw + task->nivcsw};
}

static __always_inline bool is_same_stint(struct stint a, struct stint b)
{
    return a.task == b.task && a.switches == b.switches;
}

/* Ends the CPU's window and opens one for `next`. True if all of `rise` was within `stint`. */
static __always_inline bool window_turn(struct profile_cpu *cpu, struct stint stint,
                                        struct stint next, struct window *rise)
{
    __u64 first = (__u64)bpf_get_smp_processor_id() * window_events;
    bool owned = is_same_stint(cpu->running, stint);
    __u64 all_bits = 0;

    cpu->running.task = 0;
    for (__u32 i = 0; i <= WITH_LIMIT && i < window_events; i++) {
        __u64 reading = bpf_perf_event_read(&counters, first + i);

        if (reading >= FIRST_ERROR)
            return false;
        rise->events[i] = reading - cpu->last.events[i];
        cpu->last.events[i] = reading;
        all_bits |= rise->events[i];
    }
    cpu->running = next;
    return owned && !rise_is_a_jump(all_bits);
}

static __always_inline void window_add(struct window *sum, const struct window *more)
{
    for (__u32 i = 0; i <= WITH_LIMIT && i < window_events; i++)
        sum->events[i] += more->events[i];
}

/* A sample inside a switch sees the old task, with the switch already counted. It must leave the
 * window to on_switch, which has turned it or is about to. Missed switches can look the same, so
 * this holds for one sample only. */
static __always_inline bool is_inside_switch(struct profile_cpu *cpu, struct stint stint)
{
    bool early = is_same_stint(cpu->running, (struct stint){stint.task, stint.switches - 1});
    bool late = is_same_stint(cpu->left, stint);

    cpu->left = early ? stint : (struct stint){};
    return early != late;
}

static __always_inline void window_take(struct profile_cpu *cpu, struct stint stint,
                                        struct window *window)
{
    struct window rise = {};

    if (!window_enter(cpu))
        return;
    /* Of the switch's own tracepoint, an early sample is certain, and can end the stint itself. */
    if (samples_switches && !is_same_stint(cpu->left, stint))
        stint.switches--;
    if (!is_inside_switch(cpu, stint) && window_turn(cpu, stint, stint, &rise))
        *window = rise;

    struct window *earlier = bpf_map_lookup_elem(&carried, &stint.task);

    if (earlier) {
        window_add(window, earlier);
        *earlier = (struct window){};
    }
    window_leave(cpu);
}

/* If the map is full, all events miss the same stretch, so their ratios hold. */
static __always_inline void window_carry(__u64 task, const struct window *rise)
{
    struct window *earlier = bpf_map_lookup_elem(&carried, &task);

    if (earlier)
        window_add(earlier, rise);
    else
        bpf_map_update_elem(&carried, &task, rise, 0);
}
