/* Adds up overflow samples by process and stack.
 *
 * A sample's key is a 64-bit hash of its process and its frames. If the table has that key, the
 * sample is added there. If not, the whole sample goes to this CPU's ring and the key is entered.
 * So each stack crosses to user space once, and a full table costs time but loses nothing.
 *
 * A sample costs two stack walks and a lookup. Its weakness: the events count whole CPUs, so tasks
 * outside the selection are interrupted too, if only for the test of scope.
 */
#include "profile_window.bpf.h"

char LICENSE[] SEC("license") = "GPL";

#define CURRENT_CPU 0xffffffffULL

enum {
    SKIP_ONE_FRAME = 1,
    USER_STACK = 1 << 8,
    ONLY_IF_NEW = 1,
};

struct current {
    struct task_struct *task, *leader;
    __u32 pid;
};

/* A command is its descendants' too, but not its own until it has called exec. */
__u64 loader_exec_id;

SEC("raw_tp")
int identify_image(void)
{
    loader_exec_id = bpf_get_current_task_btf()->self_exec_id;
    return 0;
}

static __always_inline bool is_in_scope(struct current *current)
{
    struct task_struct *task = current->task = bpf_get_current_task_btf();
    struct task_struct *plain = (struct task_struct *)bpf_get_current_task();

    current->leader = task->group_leader;
    current->pid = pid_namespace_level ? pid_in_agent_namespace(process_pid(plain)) : task->tgid;
    if (!task->tgid)
        return want_idle;
    switch (selection) {
    case PROFILE_PROCESS:
        return current->pid == scope_pid;
    case PROFILE_CGROUP:
        return bpf_current_task_under_cgroup(&scope_cgroup, 0) == 1;
    case PROFILE_COMMAND:
        return task->self_exec_id != loader_exec_id && descends_from_agent((__u64)plain);
    default:
        return true;
    }
}

static __always_inline __u64 mix(__u64 hash, __u64 word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
    return hash ^ hash >> 32;
}

/* The hash changes whenever an address may have come to mean something else. */
static __always_inline void describe_process(struct scratch *scratch, const struct current *current)
{
    struct stack_record *record = &scratch->record;
    const __u64 *comm = (const __u64 *)current->leader->comm;
    struct mm_struct *memory = current->task->mm;
    __u64 hash = mix(hash_seed, (__u64)epochs[current->pid % EPOCH_SLOTS] << 32 | current->pid);

    record->pid = current->pid;
    record->comm[0] = comm[0];
    record->comm[1] = comm[1];
    hash = mix(mix(hash, record->comm[0]), record->comm[1]);
    hash = mix(mix(hash, current->leader->start_time), current->task->self_exec_id);
    scratch->process_hash = mix(hash, memory ? memory->exec_vm : 0);
}

/* Adds this CPU's scratch record to the table, and says whether its key was there. A global
 * function is verified only once. */
__noinline int add_to_table(void)
{
    struct scratch *scratch = this_scratch();

    if (!scratch)
        return false;

    struct stack_record *record = &scratch->record;
    __u32 depth = record->kernel_depth + record->user_depth;
    __u64 key = mix(scratch->process_hash, record->is_edge << 8 | record->kernel_depth);

    for (__u32 i = 0; i < 2 * STACK_DEPTH_LIMIT && i < depth; i++)
        key = mix(key, record->frames[i]);
    record->key = key;

    struct sample_counts *sum = bpf_map_lookup_elem(&stacks, &record->key);

    if (!sum)
        return false;
    __atomic_fetch_add(&sum->samples, 1, __ATOMIC_RELAXED);
    __atomic_fetch_add(&sum->weight, record->counts.weight, __ATOMIC_RELAXED);
    for (__u32 i = 0; i <= WITH_LIMIT && i < window_events; i++)
        __atomic_fetch_add(&sum->window.events[i], record->counts.window.events[i],
                           __ATOMIC_RELAXED);
    return true;
}

static __always_inline bool submit(void *context, struct stack_record *record)
{
    if (add_to_table())
        return true;

    __u64 size = offsetof(struct stack_record, frames) +
                 (record->kernel_depth + record->user_depth) * sizeof(__u64);

    barrier_var(size);
    if (size > sizeof(*record) || bpf_perf_event_output(context, &rings, CURRENT_CPU, record, size))
        return false;
    record->counts = (struct sample_counts){};
    bpf_map_update_elem(&stacks, &record->key, &record->counts, ONLY_IF_NEW);
    return true;
}

/* The stacks of a precise event start with a marker of their mode, which no address looks like. */
static __always_inline __u64 walk(void *context, __u64 *frames, __u64 flags)
{
    __u32 room = (want_stacks ? STACK_DEPTH_LIMIT : 1) * sizeof(__u64);
    long size = bpf_get_stack(context, frames, room, flags);

    if (is_precise && size > 0 && frames[0] >= FIRST_ERROR)
        size = bpf_get_stack(context, frames, room, flags | SKIP_ONE_FRAME);
    return size > 0 ? (__u64)size / sizeof(__u64) : 0;
}

/* The first frame is the program counter; the kernel's stack is empty in user mode. */
static __always_inline void walk_stacks(void *context, struct stack_record *record)
{
    __u64 depth = walk(context, record->frames, 0);

    barrier_var(depth);
    depth &= STACK_DEPTH_LIMIT;
    record->kernel_depth = depth;
    record->user_depth =
        want_stacks || !depth ? walk(context, record->frames + depth, USER_STACK) : 0;
}

static __always_inline bool submit_edge(void *context, struct stack_record *record,
                                        const struct branch_record *branch)
{
    record->counts =
        (struct sample_counts){.samples = 1, .mispredicted = branch->flags & BRANCH_MISPREDICTED};
    record->is_edge = true;
    record->kernel_depth = 0;
    record->user_depth = EDGE_ENDS;
    record->frames[EDGE_FROM] = branch->from;
    record->frames[EDGE_TO] = branch->to;
    return submit(context, record);
}

/* `size` bytes of records are in the scratch space. Hardware may pad them with zeros. */
static __always_inline void submit_edges(void *context, struct profile_cpu *cpu,
                                         struct scratch *scratch, long size)
{
    for (long i = 0; i < BRANCH_LIMIT && (i + 1) * (long)sizeof(struct branch_record) <= size;
         i++) {
        const struct branch_record *branch = &scratch->branches[i];

        if ((branch->from | branch->to) && !submit_edge(context, &scratch->record, branch))
            cpu->lost_edges++;
    }
}

/* Returns the scratch space if the overflow became a sample. */
static __always_inline struct scratch *sample(void *context, struct profile_cpu *cpu, __u64 period)
{
    struct current current;

    cpu->overflows++;
    if (!sampling || !is_in_scope(&current))
        return nullptr;

    struct scratch *scratch = this_scratch();

    if (!scratch)
        return nullptr;

    struct stack_record *record = &scratch->record;

    describe_process(scratch, &current);
    record->counts = (struct sample_counts){.samples = 1, .weight = period};
    record->is_edge = false;
    if (window_events)
        window_take(cpu, stint_of(current.task), &record->counts.window);
    walk_stacks(context, record);
    cpu->samples++;
    if (!submit(context, record))
        cpu->lost_samples++;
    return scratch;
}

/* Returning 0 keeps the kernel from writing a sample of its own. */
SEC("perf_event")
int on_overflow(struct bpf_perf_event_data *context)
{
    struct profile_cpu *cpu = this_cpu();
    struct scratch *scratch = cpu ? sample(context, cpu, context->sample_period) : nullptr;

    if (scratch && want_branches)
        submit_edges(
            context, cpu, scratch,
            bpf_read_branch_records(context, scratch->branches, sizeof(scratch->branches), 0));
    return 0;
}

/* A tracepoint runs its programs at every hit. Returning 0 would hide it from other perf users. */
SEC("tracepoint")
int on_tracepoint(void *context)
{
    struct profile_cpu *cpu = this_cpu();

    if (cpu && cpu->sampled && ++cpu->hits >= tracepoint_period) {
        cpu->hits = 0;
        sample(context, cpu, tracepoint_period);
    }
    return 1;
}

SEC("tp_btf/sched_switch")
int on_switch(const __u64 *arguments)
{
    struct task_struct *prev = (struct task_struct *)arguments[1];
    struct stint ending = stint_of(prev), next = stint_of((struct task_struct *)arguments[2]);
    struct profile_cpu *cpu = this_cpu();
    struct window rise = {};
    struct current current;

    if (!sampling || !cpu || !window_enter(cpu))
        return 0;

    cpu->left = ending;
    ending.switches--; /* this one is counted already */

    bool owned = cpu->sampled && window_turn(cpu, ending, next, &rise);

    /* One switch late, since a task's last switch may yet be sampled. */
    if (cpu->dead)
        bpf_map_delete_elem(&carried, &cpu->dead);
    cpu->dead = prev->__state & TASK_DEAD ? ending.task : 0;
    if (owned && prev->pid && is_in_scope(&current))
        window_carry(ending.task, &rise);
    window_leave(cpu);
    return 0;
}

__u64 asked_address;
char kernel_name[KERNEL_NAME_SIZE];

/* Run by request, once sampling is over. */
SEC("raw_tp")
int name_address(void)
{
    static const char format[] = "%pS";

    if (bpf_snprintf(kernel_name, sizeof(kernel_name), format, &asked_address, sizeof(__u64)) < 0)
        kernel_name[0] = '\0';
    return 0;
}
