/* An agent that is started with too few descriptors or too little memory. */
#include <sys/resource.h>

#include "support/test.h"

#define MIB (UINT64_C(1) << 20)
#define MOUNT "/sys/fs/cgroup"

/* For the next agent. */
static struct limit {
    __rlimit_resource_t resource;
    uint64_t value;
    const char *cgroup;
} limit;

static void apply_limit(void)
{
    if (limit.cgroup)
        cgroup_move(limit.cgroup, 0);
    else
        check_call(setrlimit(limit.resource, &(struct rlimit){limit.value, limit.value}));
}

static const char *refusal(const char *const *options)
{
    struct command *agent = command_start(
        words_join(WORDS("pmu-agent", "--socket=none", "--listen=127.0.0.1:0"), options),
        apply_limit);

    wait_until(command_has_ended(agent), "it runs:\n%s", command_errors(agent));

    const char *errors = command_errors(command_expect(agent, 1));

    check(count_lines(errors, "") == 1, "not one line:\n%s", errors);
    return errors;
}

static void check_refused(const char *part, const char *remedy)
{
    const char *line = refusal(WORDS("--events=minor-faults"));

    check_contains(line, part);
    check_contains(line, remedy);
}

/* The least that a message asks for must be enough for a small agent. */
static void check_serves(void)
{
    struct agent *agent = agent_start_with(
        WORDS("--events=minor-faults", "--cpus=0", "--max-records=4096"), apply_limit);

    check_range(metrics_sum(agent_scrape(agent), "pmu_cpu_seconds_total"), 1e-6, INFINITY);
}

SYSTEM_TEST(a_low_descriptor_limit_takes_one_line, NEEDS_NOTHING)
{
    limit = (struct limit){.resource = RLIMIT_NOFILE};
    for (limit.value = 16; limit.value < 64; limit.value += scaled(1, 16))
        check_refused(format("descriptor limit of %ju ", (uintmax_t)limit.value), "LimitNOFILE=");
    check_serves();

    const char *events = "--events=minor-faults";

    for (int i = 0; i < 30; i++)
        events = format("%s,software/config=5,name=faults%d/", events, i);
    check_contains(refusal(WORDS(events)), "LimitNOFILE=");
}

#ifndef __SANITIZE_ADDRESS__ /* which reserves terabytes */
SYSTEM_TEST(a_low_process_memory_limit_takes_one_line, NEEDS_HOST)
{
    limit = (struct limit){.resource = RLIMIT_DATA, .value = 4 * MIB};
    check_refused("memory limit of 4 MiB", "ulimit -d");
    limit.value = 32 * MIB;
    check_serves();

    limit = (struct limit){.resource = RLIMIT_AS, .value = 28 * MIB};
    check_refused("memory limit of 28 MiB", "ulimit -v");
    limit.value = 64 * MIB;
    check_serves();
    check_contains(refusal(WORDS("--events=minor-faults", "--max-records=500k")), "memory limit");
}
#endif

static void disable_memory_controller(void *)
{
    write_text(MOUNT "/cgroup.subtree_control", "-memory");
}

/* The limit is on the test's cgroup, above the agent's. */
SYSTEM_TEST(a_low_cgroup_memory_limit_takes_one_line, NEEDS_GUEST)
{
    limit = (struct limit){.cgroup = cgroup_make("limited")};

    const char *setting = format(MOUNT "%s/../memory.max", limit.cgroup);

    write_text(MOUNT "/cgroup.subtree_control", "+memory");
    defer(disable_memory_controller, nullptr);
    for (int mib = 4; mib < 32; mib *= 2) {
        write_text(setting, format("%dM", mib));
        check_refused(format("memory limit of %d MiB", mib), "MemoryMax=");
    }
    write_text(setting, "32M");
    check_contains(refusal(WORDS("--events=minor-faults", "--max-records=500k")), "memory limit");
    check_serves();
}
