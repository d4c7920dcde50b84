/* Counting with less than root usually has: few capabilities, no locked memory, or lockdown. */
#include <math.h>
#include <sched.h>
#include <sys/capability.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include "counter/perf.h"
#include "support/test.h"

constexpr int LOOP = 300000000;      /* instructions */
constexpr int ALLOWANCE_PAGES = 129; /* perf_event_mlock_kb, for one CPU */

static struct span check_loop(struct agent *agent)
{
    struct worker *loop = worker_start("loop", run_instructions, AMOUNT(LOOP));
    struct span span = agent_watch_step(agent, loop);

    check_close(comm_rise(span, "instructions_user", loop->name), LOOP, 0.01);
    check_promises(span);
    return span;
}

static void keep_only_bpf_and_perfmon(void)
{
    cap_iab_t inherited = cap_iab_from_text("^cap_bpf,^cap_perfmon");

    check_call(prctl(PR_SET_KEEPCAPS, 1));
    drop_privilege();
    check_call(cap_set_proc(cap_from_text("cap_bpf,cap_perfmon,cap_setpcap=ep")));
    check_call(cap_iab_set_proc(inherited));
}

SYSTEM_TEST(cap_bpf_and_cap_perfmon_are_enough, NEEDS_EXACT_PMU)
{
    const char *paranoid = "/proc/sys/kernel/perf_event_paranoid";
    const char *const *top = WORDS("pmu-top", "--socket=none", "-d", "10ms");

    override_setting(paranoid, "2");

    struct agent *agent =
        agent_start_with(WORDS("-e", "instructions:u"), keep_only_bpf_and_perfmon);

    check_equal(process_status(agent->command->pid, "CapEff", 16),
                1ULL << CAP_BPF | 1ULL << CAP_PERFMON);
    check_loop(agent);
    check_contains(command_output(command_expect(command_start(top, keep_only_bpf_and_perfmon), 0)),
                   "IPC");

    write_text(paranoid, "3");
    check_contains(command_errors(command_expect(command_start(top, keep_only_bpf_and_perfmon), 1)),
                   "perf_event_paranoid is above 2");
}

static void hold_the_ring_allowance(void *)
{
    const struct perf_event_attr dummy = {
        .size = sizeof(dummy), .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY};
    int fd = check_call(perf_open_attr(&dummy, 0, -1, -1));

    check(mmap(nullptr, ALLOWANCE_PAGES * (size_t)getpagesize(), PROT_READ, MAP_SHARED, fd, 0) !=
              MAP_FAILED,
          "mmap: %m");
    worker_pause();
}

static void limit_locked_memory(rlim_t hard_limit)
{
    check_call(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){0, hard_limit}));
    check_call(cap_drop_bound(CAP_IPC_LOCK));
}

static void lower_the_soft_limit(void)
{
    limit_locked_memory(1 << 20);
}

static void lower_both_limits(void)
{
    limit_locked_memory(0);
}

SYSTEM_TEST(another_tool_may_hold_the_ring_allowance, NEEDS_EXACT_PMU)
{
    worker_step(worker_start("tool", hold_the_ring_allowance, nullptr));

    struct agent *roomy = agent_start_with(WORDS("-e", "instructions:u", "--accounting=overflow"),
                                           lower_the_soft_limit);

    struct worker *loop = worker_start("loop", run_instructions, AMOUNT(LOOP));

    check_range(span_rise(agent_watch_step(roomy, loop), "pmu_cpu_overflows_total"), 1, INFINITY);

    struct agent *cramped =
        agent_start_with(WORDS("-e", "instructions:u", "--accounting=overflow"), lower_both_limits);

    check_equal(span_rise(check_loop(cramped), "pmu_cpu_overflows_total"), 0);
    check_contains(command_errors(cramped->command), "locked memory");
    check_contains(command_errors(command_expect(
                       command_start(WORDS("pmuctl", "profile", "true"), lower_both_limits), 1)),
                   "locked memory");
}

SYSTEM_TEST(the_agent_counts_under_lockdown, NEEDS_LOCKDOWN)
{
    check_contains(read_text("/sys/kernel/security/lockdown"), "[confidentiality]");
    check_loop(agent_start("-e", "instructions:u"));
    check_contains(command_output(command_run(0, "pmu-top", "-d", "10ms")), "IPC");
}

/* To find a task's ancestors or its pid in a namespace, Linux 6.1 has only the helper that
 * lockdown removes. */
SYSTEM_TEST(what_lockdown_forbids_is_refused_by_that_name, NEEDS_LOCKDOWN)
{
    const char *cause = "lockdown=confidentiality";
    const char *const *count = WORDS("pmu-top", "--json", "-o-", "-e", "instructions:u", "--",
                                     "workload", "instructions", "50000000");
    const char *const *const ways[] = {count,
                                       words_join(WORDS("unshare", "-pf", "--mount-proc"), count)};
    struct utsname system;

    check_call(uname(&system));
    for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
        struct command *top = command_start(ways[i], nullptr);

        if (strncmp(system.release, "6.1.", 4) == 0)
            check_contains(command_errors(command_expect(top, 1)), cause);
        else
            check_close(json_number(json_parse(command_output(command_expect(top, 0))),
                                    "/total/counts/instructions_user"),
                        50e6, 0.1);
    }
    check_contains(command_errors(command_run(1, "pmuctl", "profile", "true")), cause);
}
