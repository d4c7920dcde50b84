/* Decides whose each count is.
 *
 * One counter per event and CPU runs freely. A switch, an overflow, a flush, a rename and a cgroup
 * move each charge what it has counted to the record of the running task. A record belongs to one
 * CPU's open bank, and only that CPU writes it. The flush closes the bank; the agent then reads its
 * records and returns them to the pool. The kernel keeps nothing per thread.
 *
 * A switch costs four array lookups and a read of each exact event. A task's first stint on a CPU
 * after a flush also opens a record. Past the budget, sampling.bpf.h leaves out most of the reads.
 *
 * Weaknesses: a task that is renamed or moved from another CPU keeps its label until it switches,
 * or the agent has woken and flushed its CPU. Work done in interrupts lands on the task that was
 * interrupted. */
#include "cgroups.bpf.h"
#include "charge.bpf.h"
#include "waits.bpf.h"

char LICENSE[] SEC("license") = "GPL";

static __always_inline void read_times(struct cpu_record *cpu)
{
    for (__u32 event = 0; event < TASK_EVENT_LIMIT && event < event_count; event++) {
        struct bpf_perf_event_value value;

        bpf_perf_event_read_value(&counters, cpu_id(cpu) * event_count + event, &value,
                                  sizeof(value));
        cpu->readings[event] = (struct perf_reading){value.counter, value.enabled, value.running};
    }
}

static __always_inline void end_flushed_stint(struct cpu_record *cpu, const struct task_view *view,
                                              __u32 events)
{
    struct task_record *record = record_at(cpu->running);
    bool is_unsampled = cpu->sampling.spacing_ns && !cpu->exact;

    if (!record)
        return;
    sample_end(cpu, record);
    charge_events_timed(
        is_unsampled ? fixed_record_index(cpu->bank_id, FIXED_UNSAMPLED) : cpu->running, events);
    charge_built_in(cpu, record, view->task, view->credentials->uid.val);
}

static __always_inline int flush_cpu(const struct flush_request *request, bool with_times)
{
    struct task_view view;

    task_view_take(&view, UNTRUSTED(bpf_get_current_task_btf()));

    __u64 queues = kernel_shows_queues() ? (__u64)view.task->se.cfs_rq->rq : 0;
    struct cpu_record *cpu = cpu_at(request->cpu);
    bool online = request->cpu == bpf_get_smp_processor_id();
    bool unnamed = false;

    if (!cpu || !cpu_enter(cpu))
        return FLUSH_BUSY;
    if (!online || !cpu->active)
        cpu->task = 0;

    if (online) {
        /* An event that stays in overflow accounting keeps its remainder for its next overflow. */
        __u32 deferred = request->open_events & ~request->exact & ~cpu->exact;

        cpu->queues = queues;
        unnamed = stint_confirm(cpu, &view);
        end_flushed_stint(cpu, &view, cpu->open_events & ~deferred & ~request->abandoned);
        split_finish(cpu, view.task);
        charge_events(cpu, nullptr, request->open_events & ~cpu->open_events);
        if (with_times)
            read_times(cpu);
    }
    /* An offline CPU's counters are dead, and can give no first reading. */
    cpu->open_events = online ? request->open_events : 0;
    cpu->exact = online ? request->exact : 0;
    cpu->sampling = request->sampling;
    cpu->sampled_since_ns = 0;
    cpu->stint_alarm = request->stint_alarm;
    if (request->swap_banks) {
        cpu->closed = cpu->open;
        cpu->open = (struct bank){};
        cpu->bank_id++;
    }
    cpu->unnamed = unnamed;
    cpu->running = fixed_record_index(cpu->bank_id, FIXED_UNKNOWN);
    if (online)
        stint_begin(cpu, &view, false);
    sample_go_on(cpu);
    cpu_leave(cpu);
    if (online)
        cpu->active = true;
    return FLUSH_DONE;
}

/* The agent runs one of these two on each CPU. Some kernels refuse the first, so it comes first in
 * the file: then the load fails before any other program has been verified. */
SEC("raw_tp")
int flush_with_times(const struct flush_request *request)
{
    return flush_cpu(request, true);
}

SEC("raw_tp")
int flush(const struct flush_request *request)
{
    return flush_cpu(request, false);
}

/* For a task that leaves the CPU after getting it unseen, after a rename, or for the last time. A
 * global function is verified only once. */
__noinline int examine_leaving_task(int preempted)
{
    struct task_struct *prev = UNTRUSTED(bpf_get_current_task_btf());
    struct signal_struct *signal = prev->signal;
    struct task_view view;

    task_view_take(&view, prev);

    struct cpu_record *cpu = cpu_at(bpf_get_smp_processor_id());

    if (!cpu)
        return 0;
    if (stint_confirm(cpu, &view) && preempted)
        cpu->renaming_task = (__u64)prev;

    struct task_record *record = record_at(cpu->running);

    if (record && prev->__state & TASK_DEAD) {
        record->exited_ns = bpf_ktime_get_ns();
        record->flags |= signal->live.counter ? 0 : RECORD_PROCESS_EXITED;
        sample_note_exit(cpu, prev);
    }
    return 0;
}

SEC("tp_btf/sched_switch")
int on_switch(const __u64 *arguments)
{
    struct task_struct *prev = (struct task_struct *)arguments[1];
    struct cpu_record *cpu = cpu_at(bpf_get_smp_processor_id());
    struct task_view next;

    if (!cpu || !cpu->active || !cpu_enter(cpu))
        return 0;
    if (!cpu->until_timed)
        timing_start(cpu);

    __u32 uid = prev->real_cred->uid.val;

    task_view_take(&next, (struct task_struct *)arguments[2]);

    if (cpu->task != (__u64)prev || (cpu->unnamed | (prev->__state & TASK_DEAD)))
        examine_leaving_task(arguments[0] != 0);

    struct task_record *record = record_at(cpu->running);

    if (record) {
        sample_end(cpu, record);
        if (!cpu->until_timed)
            cpu->timing.switches_ns += timing_lap(cpu);
        charge_events(cpu, record, cpu->exact);
        if (!cpu->until_timed && cpu->exact)
            timing_end_reading(cpu);
        charge_built_in(cpu, record, prev, uid);
    }
    split_finish(cpu, prev);
    if (cpu->renaming_task == (__u64)next.task) {
        cpu->renaming_task = 0;
        cpu->unnamed = true;
    }
    stint_begin(cpu, &next, false);
    stint_count(cpu);
    if (!cpu->until_timed--) {
        cpu->timing.switches_ns += timing_lap(cpu);
        cpu->until_timed = TIMED_SWITCH_PERIOD - 1;
    }
    if (cpu->sampling.spacing_ns) {
        if (sample_is_drawn(cpu, next.task))
            sample_begin();
        else
            cpu->exact = 0;
    }
    cpu_leave(cpu);
    return 0;
}

/* The cookie is the event's number. Returning 0 keeps the kernel from writing a sample. */
SEC("perf_event")
int on_overflow(void *context)
{
    struct cpu_record *cpu = cpu_at(bpf_get_smp_processor_id());

    if (!cpu)
        return 0;
    __atomic_fetch_add(&cpu->overflows, 1, __ATOMIC_RELAXED);
    if (cpu->overflows == cpu->overflow_alarm)
        wake_agent(NOTICE_DRAIN, 0);
    if (!cpu->active || !cpu_enter(cpu))
        return 0;

    struct task_record *record = record_at(cpu->running);
    __u32 event = cpu->open_events & 1U << bpf_get_attach_cookie(context);

    /* The current task is not the one being charged, so exact events are left to the next switch,
     * which knows whose they are. */
    if (cpu->task != bpf_get_current_task())
        event &= ~cpu->exact;
    if (record)
        charge_events(cpu, record, event);
    cpu_leave(cpu);
    return 0;
}

/* Only its own CPU can end a thread's stint, so the agent is asked to flush the CPUs of any other
 * threads that get their labels from `changed`. */
static __always_inline void report_relabelled(struct task_struct *changed, bool renaming)
{
    __u64 process_started_ns = changed->group_leader->start_time;
    bool has_siblings = changed->signal->live.counter > 1;
    bool runs_elsewhere =
        (__u64)changed != bpf_get_current_task() && changed->__state == TASK_RUNNING;

    if ((runs_elsewhere || (has_siblings && (!renaming || changed->pid == changed->tgid))) &&
        relabelled_left > 0) {
        relabelled_left--;
        wake_agent(NOTICE_RELABELLED, process_started_ns);
    }
}

/* Preemption is off, because a switch that found the CPU's record busy would be missed. */
static __always_inline int change_labels(struct task_struct *changed, bool renaming)
{
    struct task_struct *task = bpf_get_current_task_btf();
    int descends = current_task_descends();

    preemption_off();
    stint_split(UNTRUSTED(task), changed, renaming, descends);
    preemption_on();
    report_relabelled(UNTRUSTED(changed), renaming);
    return 0;
}

/* Fires before the name is copied, also in exec. */
SEC("tp_btf/task_rename")
int on_rename(const __u64 *arguments)
{
    return change_labels((struct task_struct *)arguments[0], true);
}

/* Fires after the move. */
SEC("tp_btf/cgroup_attach_task")
int on_cgroup_move(const __u64 *arguments)
{
    birth_note(UNTRUSTED((struct task_struct *)arguments[2]));
    return change_labels((struct task_struct *)arguments[2], false);
}

SEC("tp_btf/task_newtask")
int on_birth(const __u64 *arguments)
{
    birth_note(UNTRUSTED((struct task_struct *)arguments[0]));
    return 0;
}
