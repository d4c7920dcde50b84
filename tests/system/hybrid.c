/* A P-core and an E-core. */
#include "support/test.h"

#define NEEDS_BOTH_CORES (NEEDS_HYBRID | NEEDS_TWO_CPUS)
#define E_CORE "/sys/devices/system/cpu/cpu1/online"

constexpr int LOOP = 50000000;
constexpr int UNLISTED_RATE = 7; /* of the model's other events, for a thousand instructions */

/* Runs a loop on each CPU of a mask. It gets to the first before the agent starts. */
static void run_on(void *mask)
{
    machine_pin(__builtin_ctz(*(unsigned *)mask));
    worker_pause();
    for (int cpu = 0; cpu < 2; cpu++) {
        if (*(unsigned *)mask >> cpu & 1) {
            machine_pin(cpu);
            load_instructions(LOOP);
        }
    }
    worker_pause();
}

static struct worker *start_on(const char *name, unsigned mask)
{
    struct worker *worker = worker_start(name, run_on, &mask);

    worker_step(worker);
    return worker;
}

SYSTEM_TEST(an_e_core_that_was_offline_at_the_start_counts, NEEDS_BOTH_CORES)
{
    override_setting(E_CORE, "0");

    struct agent *agent = agent_start("-e", "instructions:u,rc0:u,cpu_*/instructions,name=sysfs/u");

    write_text(E_CORE, "1");

    struct worker *loop = start_on("loop", 2);
    struct span span = agent_watch_step(agent, loop);

    for (const char *const *count = WORDS("instructions_user", "rc0_user", "sysfs"); *count;
         count++)
        check_close(comm_rise(span, *count, loop->name), LOOP, 1);
    check_equal(comm_rise(span, "estimated_seconds", loop->name), 0);
    check_equal(metrics_count(span.after, "pmu_cpu_info{cpu=\"1\",core_type=\"cpu_atom\"}"), 1);
    check_promises(span);
}

/* The E-core's driver has no code for these misses. */
SYSTEM_TEST(an_event_of_one_kind_of_core_says_so, NEEDS_BOTH_CORES)
{
    const char *misses = "pmu_comm_l1_dcache_load_misses_user_total";
    struct worker *big = start_on("big", 1), *small = start_on("small", 2),
                  *both = start_on("both", 3);
    struct agent *agent =
        agent_start("-e", "instructions:u,L1-dcache-load-misses:u,cpu_core/instructions/u");
    struct span span = {.before = agent_scrape(agent)};

    worker_step(big);
    worker_step(small);
    worker_step(both);
    span.after = agent_scrape(agent);

    /* Prometheus divides series whose labels are equal, so these two give the true rate. */
    const char *labels = format("{comm=\"%s\",core_type=\"cpu_core\"}", both->name);

    check_close(1000 * span_rise(span, "%s%s", misses, labels) /
                    span_rise(span, "pmu_comm_cpu_core_instructions_user_total%s", labels),
                UNLISTED_RATE, 0.1);
    check(metrics_find(span.after,
                       format("pmu_comm_instructions_user_total{comm=\"%s\"}", both->name)),
          "an event of both kinds of core has a label");
    check_equal(metrics_count(span.after, "%s{comm=\"%s\"}", misses, small->name), 0);
    check_equal(metrics_count(span.after, "pmu_event_info{core_type=\"cpu_core\"}"), 2);

    check_equal(comm_rise(span, "estimated_seconds", big->name), 0);
    check_close(comm_rise(span, "estimated_seconds", both->name), both->used.cpu_seconds / 2, 5);
    check_contains(command_errors(agent->command),
                   "misses:u is counted only on the CPUs of cpu_core");
    check_promises(span);
}

/* On the E-core, a metric is an ordinary event, and there is no leader for it. */
SYSTEM_TEST(topdown_metrics_count_on_both_kinds_of_core, NEEDS_BOTH_CORES)
{
    struct worker *big = start_on("big", 1), *small = start_on("small", 2);
    struct agent *agent = agent_start("-e", "{slots,topdown-retiring}");

    check_close(comm_rise(agent_watch_step(agent, big), "topdown_retiring", big->name),
                0.4 * 6 * LOOP, 2);
    check_close(comm_rise(agent_watch_step(agent, small), "topdown_retiring", small->name),
                0.4 * 5 * LOOP, 2);
}
