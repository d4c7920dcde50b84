/* Our share of a CPU at ordinary switch rates, as measured and as the agent reports it. */
#include "figures.h"
#include "ring.h"
#include "subject.h"

constexpr int ROUNDS = 7;
constexpr int ROUND_MS = 1800;

/* One CPU, so that the agent reports on nothing but the ring. */
static void measure_share(unsigned switches_per_second)
{
    struct figures *hook = figures_new(), *whole = figures_new(), *reported = figures_new();
    uint64_t pace_ns = 2 * NS_PER_SECOND / switches_per_second;

    machine_pin(0);

    struct ring ring = ring_start(2);
    double before = ring_time(&ring, ROUND_MS / 4, pace_ns);

    for (int round = 0; round < ROUNDS; round++) {
        struct agent *agent =
            default_agent("-e", usual_events(), format("--cpus=%d", sched_getcpu()));

        /* Two drains, for the budget to see the rate. */
        for (int drain = 0; drain < 2; drain++) {
            ring_time(&ring, 260, pace_ns);
            agent_scrape_now(agent);
        }
        ring_time(&ring, 260, pace_ns);

        double cpu_seconds = agent_cpu_seconds(agent);
        struct span span = {.before = agent_scrape_now(agent)};
        double under = ring_time(&ring, ROUND_MS, pace_ns);

        cpu_seconds = agent_cpu_seconds(agent) - cpu_seconds;
        span.after = agent_scrape_now(agent);
        command_stop(agent->command);

        double after = ring_time(&ring, ROUND_MS / 4, pace_ns);
        double in_hook = (under - (before + after) / 2) * switches_per_second / 1e9;

        before = after;
        figures_add(hook, 100 * in_hook);
        figures_add(whole, 100 * (in_hook + cpu_seconds * 1000 / ROUND_MS));
        figures_add(reported,
                    100 * span_rise(span, "pmu_agent_overhead_seconds_total") * 1000 / ROUND_MS);
    }
    print_ratio("switch hook / budget", figures_print(hook, "%", "The switch hook, reads included"),
                1, 1);

    double measured = figures_print(whole, "%", "With the agent's processes");

    print_ratio("reported / measured (0.7 to 1.3)",
                figures_print(reported, "%", "pmu_agent_overhead_seconds_total"), measured, 0);
}

SYSTEM_TEST(share_at_1k_switches_a_second, NEEDS_HOST)
{
    measure_share(1000);
}

SYSTEM_TEST(share_at_10k_switches_a_second, NEEDS_HOST)
{
    measure_share(10000);
}

SYSTEM_TEST(share_at_50k_switches_a_second, NEEDS_HOST)
{
    measure_share(50000);
}
