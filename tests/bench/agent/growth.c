/* The same work at two sizes. The cost of a unit should not rise with the size. */
#include "crowd.h"
#include "figures.h"
#include "subject.h"

constexpr int ROUNDS = 7;

typedef void measure(struct figures *figures, unsigned size);

static void compare_sizes(measure *run, unsigned small, unsigned large, const char *unit,
                          const char *label)
{
    struct figures *figures[] = {figures_new(), figures_new()};

    suite_allow_seconds(600);
    run(figures[0], small);
    run(figures[1], large);

    double baseline = figures_print(figures[0], unit, format("%s, at %u", label, small));

    print_ratio("large / small", figures_print(figures[1], unit, format("%s, at %u", label, large)),
                baseline, 0);
}

/* Adds the agent's microseconds for each unit of the worker's step, and returns the scrape. */
static const char *time_steps(struct figures *figures, struct agent *agent, struct worker *worker,
                              double units, const char *headers)
{
    const char *response = nullptr;

    for (int round = -2; round < ROUNDS; round++) {
        double start = agent_cpu_seconds(agent);

        worker_step(worker);
        sleep_ms(260);
        response = agent_request(agent, format("GET /metrics HTTP/1.0\r\n%s\r\n", headers));
        sleep_ms(20);
        if (round >= 0)
            figures_add(figures, 1e6 * (agent_cpu_seconds(agent) - start) / units);
    }
    return response;
}

static void *do_nothing(void *unused)
{
    return unused;
}

static void churn(void *amount)
{
    for (;; worker_pause())
        for (unsigned i = 0; i < *(unsigned *)amount; i++)
            pthread_join(worker_thread(do_nothing, nullptr), nullptr);
}

static void measure_churn(struct figures *figures, unsigned size)
{
    struct agent *agent = default_agent("-e", usual_events());

    time_steps(figures, agent, worker_start("churn", churn, &size), size, "");
    command_stop(agent->command);
}

SYSTEM_TEST(thread_churn, NEEDS_HOST)
{
    compare_sizes(measure_churn, 2000, 20000, "us", "Agent CPU per short thread");
}

static void measure_crowd(struct figures *figures, struct crowd crowd, const char *const *options,
                          const char *headers)
{
    struct agent *agent = agent_start_with(
        words_join(WORDS("-e", usual_events(), "--max-processes=200", "--max-comms=200"), options),
        nullptr);

    crowd_start(&crowd);
    time_steps(figures, agent, crowd.parent, crowd.processes * crowd.threads_each, headers);
    printf("  With %u threads the agent holds %.1f MB\n", crowd.processes * crowd.threads_each,
           agent_megabytes(agent));
    command_stop(agent->command);
}

static void measure_threads(struct figures *figures, unsigned size)
{
    measure_crowd(figures, (struct crowd){nullptr, size / 100, 100, 10, 0},
                  WORDS("--max-threads=0"), "");
}

/* The smaller crowd stays, and together they are 25,000. */
SYSTEM_TEST(threads_that_all_run, NEEDS_HOST)
{
    compare_sizes(measure_threads, 2000, 23000, "us", "Agent CPU per thread and drain");
}

static void measure_cgroups(struct figures *figures, unsigned size)
{
    measure_crowd(figures, (struct crowd){nullptr, size, 1, 10, size}, WORDS("--max-cgroups=500"),
                  "");
}

SYSTEM_TEST(cgroups_that_all_run, NEEDS_HOST)
{
    compare_sizes(measure_cgroups, 500, 2000, "us", "Agent CPU per cgroup and scrape");
}

static void measure_limits_with(struct figures *figures, unsigned factor, const char *headers)
{
    const char *const *limits =
        WORDS(format("--max-processes=%u", 200 * factor), format("--max-comms=%u", 200 * factor),
              format("--max-threads=%u", 200 * factor), format("--max-cgroups=%u", 500 * factor));

    measure_crowd(figures, (struct crowd){nullptr, 500 * factor, 1, 200 * factor, 500 * factor},
                  limits, headers);
}

static void measure_limits(struct figures *figures, unsigned factor)
{
    measure_limits_with(figures, factor, "");
}

static void measure_gzip(struct figures *figures, unsigned factor)
{
    measure_limits_with(figures, factor, "Accept-Encoding: gzip\r\n");
}

SYSTEM_TEST(every_scope_full, NEEDS_HOST)
{
    compare_sizes(measure_limits, 1, 10, "us", "Scrape CPU per cgroup, limits multiplied");
}

SYSTEM_TEST(every_scope_full_with_gzip, NEEDS_HOST)
{
    compare_sizes(measure_gzip, 1, 10, "us", "Scrape CPU per cgroup, limits multiplied");
}

static void measure_life(struct figures *figures, unsigned size)
{
    struct figures *endings = figures_new();
    struct crowd crowd = {nullptr, size, 1, 10, size / 5};

    crowd_start(&crowd);
    for (int round = 0; round < ROUNDS; round++) {
        double start = now_seconds();
        struct agent *agent = default_agent("-e", usual_events());

        figures_add(figures, 1e3 * (now_seconds() - start));
        crowd_stir(&crowd);
        agent_scrape(agent);
        start = now_seconds();
        command_stop(agent->command);
        figures_add(endings, 1e3 * (now_seconds() - start));
    }
    figures_print(endings, "ms", format("Shutdown, processes at %u", size));
}

SYSTEM_TEST(start_up_and_shutdown, NEEDS_HOST)
{
    compare_sizes(measure_life, 100, 10000, "ms", "Start-up, processes");
}
