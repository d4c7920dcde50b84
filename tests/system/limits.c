/* Which things get a series, and where the rest goes. */
#include "support/test.h"

SYSTEM_TEST(names_and_cgroups_past_the_limit_go_to_other, NEEDS_NOTHING)
{
    constexpr int LIMIT = 3;
    constexpr int WORKERS = 8;
    constexpr int FAULTS_EACH = 1000;
    struct agent *agent = agent_start("--max-comms=3", "--max-cgroups=3", "--max-processes=3");
    struct worker *workers[WORKERS];

    for (int i = 0; i < WORKERS; i++) {
        workers[i] = worker_start(format("name%d", i), take_faults, AMOUNT(FAULTS_EACH));
        cgroup_move(cgroup_make(workers[i]->name), workers[i]->pid);
    }

    struct span span = {.before = agent_scrape(agent)};

    for (int i = 0; i < WORKERS; i++)
        worker_step(workers[i]);
    span.after = agent_scrape(agent);

    check_range(metrics_count(span.after, "pmu_process_page_faults_total"), 1, LIMIT);
    for (const char *const *scope = WORDS("comm", "cgroup"); *scope; scope++) {
        const char *family = format("pmu_%s_page_faults_total", *scope);

        check_equal(metrics_count(span.after, "%s", family), LIMIT + 2);
        check_range(span_rise(span, "%s{%s=\"(other)\"}", family, *scope),
                    (WORKERS - LIMIT) * FAULTS_EACH, INFINITY);
        check_range(metrics_sum(span.after, "pmu_agent_omitted_series{scope=\"%s\"}", *scope),
                    WORKERS - LIMIT, INFINITY);
    }
    check_promises(span);
}

SYSTEM_TEST(a_limit_of_zero_turns_the_scope_off, NEEDS_NOTHING)
{
    const struct metrics *metrics =
        agent_scrape(agent_start("--max-processes=0", "--max-cgroups=0"));

    for (const char *const *scope = WORDS("process", "thread", "cgroup"); *scope; scope++)
        check_equal(metrics_count(metrics, "pmu_%s_page_faults_total", *scope), 0);
    check_range(metrics_count(metrics, "pmu_comm_page_faults_total"), 3, INFINITY);
}

SYSTEM_TEST(young_processes_are_counted_only_by_name, NEEDS_NOTHING)
{
    struct agent *agent = agent_start("--min-age=1m");
    struct worker *young = worker_start("young", take_faults, AMOUNT(1000));
    struct span span = agent_watch_step(agent, young);

    check_equal(comm_rise(span, "page_faults", young->name), young->used.page_faults);
    check_equal(metrics_count(span.after, "pmu_process_page_faults_total{pid=\"%d\"}", young->pid),
                0);
}
