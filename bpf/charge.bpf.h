/* Charging: what has been counted since the CPU's last reading goes to the running record. A stint
 * is the time for which one record is the running one. */
#pragma once

#include "bank.bpf.h"
#include "births.bpf.h"
#include "sampling.bpf.h"

enum {
    LONGEST_TICK_NS = 10000000
};

/* Guards the CPU's record against an interrupt, which gives up if it finds the record busy. The
 * counters run on, so the next charge collects its share. */
static __always_inline bool cpu_enter(struct cpu_record *cpu)
{
    if (cpu->busy)
        return false;
    cpu->busy = true;
    barrier();
    return true;
}

static __always_inline void cpu_leave(struct cpu_record *cpu)
{
    barrier();
    cpu->busy = false;
}

static __always_inline void charge_built_in(struct cpu_record *cpu, struct task_record *record,
                                            struct task_struct *task, __u32 uid)
{
    if (!task->pid) {
        record->charged.of[LIFE_CPU_NS] += bpf_ktime_get_ns() - cpu->last.of[LIFE_CPU_NS];
        record->charged.of[LIFE_SWITCHES] += task_switches(task) - cpu->idle_switches;
        cpu->idle_switches = task_switches(task);
        return;
    }

    struct life life = task_life(task);

#pragma unroll
    for (int count = 0; count < LIFE_COUNTS; count++) {
        record->charged.of[count] += life.of[count] - cpu->last.of[count];
        record->last.of[count] = life.of[count];
    }
    record->uid = uid;
}

/* With `alone`, the stint gets a record of its own. */
static __always_inline void stint_begin(struct cpu_record *cpu, const struct task_view *view,
                                        bool alone)
{
    cpu->task = (__u64)view->task;
    if (!view->task->pid) {
        /* The scheduler keeps no time for the idle task. */
        cpu->last.of[LIFE_CPU_NS] = bpf_ktime_get_ns();
        cpu->idle_switches = cpu->idle_switches ?: task_switches(view->task);
        cpu->running = fixed_record_index(cpu->bank_id, FIXED_IDLE);
        return;
    }
    cpu->last = task_life(view->task);
    cpu->running = alone ? bank_open_record(cpu, view, 0) : bank_record_for(cpu, view);
}

/* Starts a stint for a task that got the CPU unseen: the CPU has just come online, or the kernel
 * did not run the switch program. The agent recovers its built-in counts from its lifetime totals.
 */
static __always_inline void stint_recover(struct cpu_record *cpu, const struct task_view *view)
{
    struct task_record *unknown = record_at(fixed_record_index(cpu->bank_id, FIXED_UNKNOWN));
    bool missed = cpu->task != 0;

    cpu->open.missed_switches += missed;
    cpu->unnamed = false;
    cpu->is_split = false;
    sample_drop(cpu);
    if (missed && !view->task->pid && unknown)
        charge_events(cpu, unknown, cpu->exact);
    stint_begin(cpu, view, true);

    struct task_record *record = record_at(cpu->running);

    if (!record || !missed || !view->task->pid)
        return;
    record->flags |= RECORD_RECOVERED;
    if (task_has_had_cpu(view->task, 1))
        record->first = (struct life){};
}

/* Makes sure that the running record is the current task's, and has its present name.
 *
 * A rename's tracepoint comes before the name is copied. So the new stint's record opens with the
 * old name and `unnamed` set, and the next charge fills the name in. That charge may come too soon:
 *
 *     The task                       An interrupt or a switch on its CPU
 *     tracepoint: opens a record
 *                                    charge: the name is still the old one
 *     copies the name
 *
 * Then this returns true, and the caller has the task's next stint wait for the name instead. */
static __always_inline bool stint_confirm(struct cpu_record *cpu, const struct task_view *view)
{
    if (cpu->task != (__u64)view->task)
        stint_recover(cpu, view);

    struct task_record *record = record_at(cpu->running);

    if (!record || !cpu->unnamed)
        return false;
    cpu->unnamed = false;
    if (task_has_names(view, &record->key))
        return true;
    if (record->flags & RECORD_RESTLESS)
        task_blur_labels(view, record);
    else
        task_read_names(view, &record->key);
    return false;
}

/* Each stint takes a reading in exact accounting, so the budget goes by their number. */
static __always_inline void stint_count(struct cpu_record *cpu)
{
    if (++cpu->stints == cpu->stint_alarm)
        wake_agent(NOTICE_DRAIN, 0);
}

static __always_inline __u64 task_lag_ns(struct task_struct *task)
{
    return bpf_ktime_get_ns() - task->se.sum_exec_runtime;
}

/* Divides CPU time among the pieces of a stint whose labels changed. The kernel adds that time only
 * at ticks and switches, so it would all go to the piece that is running at the next one.
 *
 * A task's lag is the clock less its CPU time. The lag grows while the kernel is behind, and falls
 * when it catches up. So a rise in the lag is time that the running piece has used, and is advanced
 * to it. A fall below the lag at the first change is time that the first piece had used by then.
 *
 * Invariant: after the last piece, every advance has been taken back, so the pieces add up to the
 * kernel's own total. */
static __always_inline void split_correct(struct cpu_record *cpu, struct task_struct *task,
                                          bool last)
{
    struct task_record *first = record_at(cpu->split.first);
    struct task_record *record = record_at(cpu->running);
    __s64 stale_ns = (__s64)(task_lag_ns(task) - cpu->split.lag_ns);
    __s64 shortfall_ns = stale_ns < 0 ? -stale_ns : 0;
    __s64 advance_ns = last || stale_ns < 0 ? 0 : stale_ns;

    if (!first || !record)
        return;
    /* A lag of more than a tick is time that a hypervisor or interrupts took. */
    if (advance_ns > LONGEST_TICK_NS)
        advance_ns = LONGEST_TICK_NS;
    first->charged.of[LIFE_CPU_NS] += shortfall_ns;

    __s64 corrected_ns = (__s64)(record->charged.of[LIFE_CPU_NS] - cpu->split.advance_ns) +
                         advance_ns - shortfall_ns;

    record->charged.of[LIFE_CPU_NS] = corrected_ns > 0 ? corrected_ns : 0;
    cpu->split.lag_ns -= shortfall_ns;
    cpu->split.advance_ns = advance_ns;
}

static __always_inline void split_finish(struct cpu_record *cpu, struct task_struct *task)
{
    if (cpu->is_split)
        split_correct(cpu, task, true);
    cpu->is_split = false;
}

/* Starts a new stint for the current `task` if `changed` gives it its labels: the cgroup has just
 * changed, or the name is about to. */
static __always_inline void stint_split(struct task_struct *task, const struct task_struct *changed,
                                        bool renaming, int descends)
{
    struct task_view view;

    task_view_take(&view, task);
    view.descent_known = true;
    view.descends = descends;

    struct cpu_record *cpu = cpu_at(bpf_get_smp_processor_id());

    if ((changed != task && changed != view.leader) || !cpu || !cpu->active || !cpu_enter(cpu))
        return;
    bool unseen = cpu->task != (__u64)task;

    stint_confirm(cpu, &view);

    struct task_record *record = record_at(cpu->running);

    /* A recovered record was opened after the move, so it has the wrong cgroup. */
    if (record && unseen && !renaming && record->opened_ns)
        record->key.cgroup_id = cgroup_just_left(task);
    if (record) {
        sample_end(cpu, record);
        charge_events(cpu, record, cpu->exact);
        charge_built_in(cpu, record, task, view.credentials->uid.val);
    }

    if (cpu->is_split)
        split_correct(cpu, task, false);
    else
        cpu->split = (struct split){cpu->running, task_lag_ns(task), 0};
    cpu->is_split = true;
    cpu->unnamed = renaming;
    stint_begin(cpu, &view, false);
    stint_count(cpu);
    sample_go_on(cpu);
    cpu_leave(cpu);
}
