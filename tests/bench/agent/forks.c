/* How much slower a small static program starts and ends. */
#include <sys/wait.h>

#include "figures.h"
#include "subject.h"

enum {
    ROUNDS = 31,
    RUNS = 1000
};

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
            check_call(waitpid(child, NULL, 0));
            figures_add(runs, 1e6 * (now_seconds() - start));
        }
        *(double *)result = figures_median(runs);
    }
}

SYSTEM_TEST(fork_exec_and_exit, NEEDS_HOST)
{
    struct figures *bare = figures_new(), *kernel = figures_new(), *own = figures_new();
    double *run_us = sandbox_share(sizeof(*run_us));

    suite_allow_seconds(600);
    machine_pin(0);

    struct worker *worker = worker_start("forks", time_runs, run_us);

    worker_step(worker);
    for (int round = 0; round < ROUNDS; round++) {
        double before = *run_us;
        /* The first runs let the agent's tables grow. */
        struct agent *agent = default_agent("-e", usual_events());

        worker_step(worker);
        agent_scrape(agent);

        double cpu_seconds = agent_cpu_seconds(agent);

        worker_step(worker);

        double under = *run_us;

        agent_scrape(agent);
        figures_add(own, 1e6 * (agent_cpu_seconds(agent) - cpu_seconds) / RUNS);
        command_stop(agent->command);
        worker_step(worker);
        figures_add(kernel, under - (before + *run_us) / 2);
        figures_add(bare, *run_us);
    }

    double without = figures_print(bare, "us", "With no agent");
    double added = figures_print(kernel, "us", "Added in the kernel");

    added += figures_print(own, "us", "Added in the agent, a scrape per 1,000 included");
    print_ratio("with / without", without + added, without, 1.01);
}
