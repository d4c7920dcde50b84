/* How much slower a small static program starts and ends. */
#include <sys/wait.h>

#include "baseline.h"
#include "figures.h"
#include "subject.h"

constexpr int ROUNDS = 31;
constexpr int RUNS = 1000;

/* Like hardware events, these cost the kernel nothing at a minor fault. */
#define QUIET_EVENTS "major-faults:u,major-faults:k,alignment-faults,emulation-faults"

static void time_runs(void *result)
{
    const char *const *words = WORDS(workload_named("small"), "faults", "0");
    struct figures *runs = figures_new();

    for (;; worker_pause()) {
        runs->count = 0;
        for (int run = 0; run < RUNS; run++) {
            double start = now_seconds();
            pid_t child = check_call(fork());

            if (child == 0)
                worker_exec(words);
            check_call(waitpid(child, nullptr, 0));
            figures_add(runs, 1e6 * (now_seconds() - start));
        }
        *(double *)result = figures_median(runs);
    }
}

static struct worker *worker;
static double *run_us;
static struct figures *agent_us;

static double time_step(void)
{
    worker_step(worker);
    return *run_us;
}

static double under_floor(const char *events)
{
    struct floor floor = floor_start(events);
    double us = time_step();

    floor_stop(&floor);
    return us;
}

/* With the agent's own CPU time, which has a scrape in it for every RUNS processes. */
static double under_agent(const char *events)
{
    struct agent *agent = default_agent("-e", events);

    time_step(); /* lets the agent's tables grow */
    agent_scrape(agent);

    double cpu_seconds = agent_cpu_seconds(agent), us = time_step();

    agent_scrape(agent);

    double own_us = 1e6 * (agent_cpu_seconds(agent) - cpu_seconds) / RUNS;

    figures_add(agent_us, own_us);
    command_stop(agent->command);
    return us + own_us;
}

SYSTEM_TEST(fork_exec_and_exit, NEEDS_HOST)
{
    const struct {
        const char *label, *events;
        double (*time)(const char *events);
        double target;
    } cases[] = {
        {"the floor, 4 events", usual_events(), under_floor, 0},
        {"the agent, 4 events", usual_events(), under_agent, 1.01},
        {"the agent, 4 events that no fault raises", QUIET_EVENTS, under_agent, 1.01},
        {"the agent, default events", "@default", under_agent, 1.01},
    };
    struct figures *bare = figures_new(),
                   *added = sandbox_alloc(ARRAY_SIZE(cases) * sizeof(*added));

    suite_allow_seconds(600);
    machine_pin(0);
    agent_us = figures_new();
    run_us = sandbox_share(sizeof(*run_us));
    worker = worker_start("forks", time_runs, run_us);

    double before = time_step();

    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
            double under = cases[i].time(cases[i].events), after = time_step();

            figures_add(&added[i], under - (before + after) / 2);
            figures_add(bare, before = after);
        }
    }

    double without = figures_print(bare, "us", "With no agent");

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        print_ratio("with / without",
                    without + figures_print(&added[i], "us", format("Added by %s", cases[i].label)),
                    without, cases[i].target);
    figures_print(agent_us, "us", "Of which in the agent's processes");
}
