/* The profiling programs, and one more that stands in for hardware with last-branch records. */
#include "../../bpf/profile.bpf.c" // NOLINT(bugprone-suspicious-include)

struct branch_record fed[BRANCH_LIMIT];
long fed_size;

SEC("raw_tp")
int feed(void *context)
{
    struct profile_cpu *cpu = this_cpu();
    struct scratch *scratch = this_scratch();
    struct current current;

    if (!cpu || !scratch || !is_in_scope(&current))
        return 0;
    describe_process(scratch, &current);
    bpf_probe_read_kernel(scratch->branches, sizeof(fed), fed);
    submit_edges(context, cpu, scratch, fed_size);
    return 0;
}
