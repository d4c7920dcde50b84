/* Keeps a CPU's readings within the budget, by reading around a random few of its stints.
 *
 * A sampled stint's counts are exact, and go to its record with its length. What is counted between
 * two such stints goes to the bank's FIXED_UNSAMPLED, which the agent shares out. Nothing
 * interrupts, and a switch never has more than the one reading that exact accounting takes.
 *
 * While a CPU samples, cpu->exact is all of its events during a sampled stint, and else none.
 *
 * Weakness: a task whose rare stints differ much from its usual ones needs many samples. */
#pragma once

#include "reading.bpf.h"
#include "task.bpf.h"

enum {
    BRIEF_STINT_NS = 250000,     /* about what a fork, an exec and an exit take */
    BORROWED_NS = 100 * 1000000, /* how far ahead the budget may be spent */
};

/* A stint's chance is its task's mean stint over the spacing, so that samples go by CPU time and a
 * task with few long stints is not missed. It must not depend on the last stint alone, or it would
 * lock onto a rhythm. */
static __always_inline bool sample_is_drawn(struct cpu_record *cpu, const struct task_struct *task)
{
    const struct task_record *record = record_at(cpu->running);
    __u64 ns = cpu->newborn_stint_ns ?: BRIEF_STINT_NS, stints = 1;

    if (record && record->charged.of[LIFE_SWITCHES]) {
        ns = record->charged.of[LIFE_CPU_NS];
        stints = record->charged.of[LIFE_SWITCHES];
    } else if (task->pid && cpu->last.of[LIFE_SWITCHES]) {
        ns = cpu->last.of[LIFE_CPU_NS];
        stints = cpu->last.of[LIFE_SWITCHES];
    }
    /* Knuth's generator for MMIX, whose high bits are good. */
    cpu->random = cpu->random * 6364136223846793005ULL + 1442695040888963407ULL;
    return ((cpu->random >> 32) * cpu->sampling.spacing_ns >> 32) * stints < ns;
}

/* A newborn has had no stint, so it is taken to be like the tasks that have lately exited. */
static __always_inline void sample_note_exit(struct cpu_record *cpu, struct task_struct *task)
{
    __u64 mean_ns = task->se.sum_exec_runtime / (task_switches(task) ?: 1);

    cpu->newborn_stint_ns = (7 * (cpu->newborn_stint_ns ?: BRIEF_STINT_NS) + mean_ns) / 8;
}

/* Makes the stint that is beginning a sampled one, if the budget has that many readings left. */
static __always_inline bool sample_pay(struct cpu_record *cpu, __u64 readings)
{
    __u64 now_ns = bpf_ktime_get_ns();

    cpu->exact = 0;
    if (cpu->paid_until_ns > now_ns + BORROWED_NS)
        return false;
    if (cpu->paid_until_ns < now_ns)
        cpu->paid_until_ns = now_ns;
    cpu->paid_until_ns += readings * cpu->sampling.fee_ns;
    cpu->sample_readings += readings;
    cpu->sampled_since_ns = now_ns;
    cpu->exact = cpu->open_events;
    return true;
}

/* For a stint that begins with a reading anyway. */
static __always_inline void sample_go_on(struct cpu_record *cpu)
{
    if (cpu->sampling.spacing_ns && cpu->exact)
        sample_pay(cpu, 1);
}

/* For a stint that was drawn at a switch. The time of the readings is no part of a sample, since a
 * VM counts next to nothing during them. */
__noinline int sample_begin(void)
{
    struct cpu_record *cpu = cpu_at(bpf_get_smp_processor_id());

    if (!cpu)
        return 0;

    bool is_read = cpu->exact;

    if (sample_pay(cpu, is_read ? 1 : 2) && !is_read) {
        charge_events_timed(fixed_record_index(cpu->bank_id, FIXED_UNSAMPLED), cpu->exact);
        cpu->sampled_since_ns = cpu->timed_at_ns;
    }
    return 0;
}

/* Comes just before the reading that ends any stint. */
static __always_inline void sample_end(struct cpu_record *cpu, struct task_record *record)
{
    if (!cpu->sampled_since_ns)
        return;
    record->sampled_ns += bpf_ktime_get_ns() - cpu->sampled_since_ns;
    cpu->sampled_since_ns = 0;
}

/* For a stint whose end went unseen. Its counts are left to FIXED_UNSAMPLED. */
static __always_inline void sample_drop(struct cpu_record *cpu)
{
    cpu->sampled_since_ns = 0;
    if (cpu->sampling.spacing_ns)
        cpu->exact = 0;
}
