/* CPUs that go offline and return, and suspends. */
#include "support/test.h"

constexpr int FAULTS = 2000;
constexpr int LOOP = 100000000;

#define SECOND_CPU "/sys/devices/system/cpu/cpu1/online"

static void work_on_second_cpu(void *)
{
    machine_pin(1);
    worker_pause();
    load_faults(FAULTS);
    load_instructions(LOOP);
    worker_pause();
}

/* Within two drains of its return, the CPU counts everything again. */
static void check_second_cpu_counts(struct agent *agent)
{
    struct span whole = {.before = agent->last_scrape};
    struct worker *worker = worker_start("back", work_on_second_cpu, nullptr);

    worker_step(worker);
    agent_scrape(agent);

    struct span span = agent_watch_step(agent, worker);

    whole.after = span.after;
    check_promises(whole);
    check_range(process_rise(span, "minor_faults", worker->pid), FAULTS, FAULTS + 10);
    /* With two emulated CPUs, some instructions leak from one to the other. */
    check_close(process_rise(span, "instructions_user", worker->pid), LOOP, 5);
    check_range(span_rise(whole, "pmu_cpu_instructions_user_total"), LOOP * 0.95, LOOP * 3);
    check_equal(metrics_sum(span.after, "pmu_cpu_active{cpu=\"1\"}"), 1);
}

static struct agent *start_and_scrape(void)
{
    struct agent *agent = agent_start("-e", "instructions:u,minor-faults", "--interval=1h");

    agent_scrape(agent);
    return agent;
}

SYSTEM_TEST(a_cpu_cycled_between_two_drains_counts_again, NEEDS_PMU | NEEDS_GUEST | NEEDS_TWO_CPUS)
{
    struct agent *agent = start_and_scrape();

    for (int round = 0; round < 2; round++) {
        override_setting(SECOND_CPU, "0");
        write_text(SECOND_CPU, "1");
        check_second_cpu_counts(agent);
    }
    check_equal(metrics_sum(agent->last_scrape, "pmu_agent_lost_total{reason=\"counter_stopped\"}"),
                2);
}

SYSTEM_TEST(an_offline_cpu_stands_still_and_returns, NEEDS_PMU | NEEDS_GUEST | NEEDS_TWO_CPUS)
{
    struct agent *agent = start_and_scrape();

    override_setting(SECOND_CPU, "0");

    struct span offline = {.before = agent_scrape(agent)};

    sleep_ms(2000);
    offline.after = agent_scrape(agent);
    check_equal(metrics_sum(offline.after, "pmu_cpu_active{cpu=\"1\"}"), 0);
    check_equal(span_rise(offline, "pmu_cpu_seconds_total{cpu=\"1\"}"), 0);
    write_text(SECOND_CPU, "1");
    check_second_cpu_counts(agent);
}

SYSTEM_TEST(a_cpu_that_was_offline_at_the_start_joins, NEEDS_PMU | NEEDS_GUEST | NEEDS_TWO_CPUS)
{
    override_setting(SECOND_CPU, "0");

    struct agent *agent = start_and_scrape();

    check_equal(metrics_count(agent->last_scrape, "pmu_cpu_seconds_total{cpu=\"1\"}"), 0);
    write_text(SECOND_CPU, "1");
    check_second_cpu_counts(agent);
    check_equal(metrics_count(agent->last_scrape, "pmu_cpu_info{model=\"%s\"}", guest()->cpu_model),
                2);
}

/* The agent has never seen this CPU online, and yet it has records. */
SYSTEM_TEST(a_cpu_that_came_and_went_between_two_drains_is_counted,
            NEEDS_PMU | NEEDS_GUEST | NEEDS_TWO_CPUS)
{
    override_setting(SECOND_CPU, "0");

    struct agent *agent = start_and_scrape();
    struct span span = {.before = agent->last_scrape};

    write_text(SECOND_CPU, "1");

    struct worker *worker = worker_start("visit", work_on_second_cpu, nullptr);

    worker_step(worker);
    worker_step(worker);
    write_text(SECOND_CPU, "0");
    span.after = agent_scrape(agent);
    check_promises(span);
    check_range(span_rise(span, "pmu_cpu_page_faults_total{cpu=\"1\"}"), FAULTS, INFINITY);
    check_equal(metrics_sum(span.after, "pmu_cpu_active{cpu=\"1\"}"), 0);
    check_equal(metrics_count(span.after, "pmu_cpu_info{cpu=\"1\"}"), 0);
    /* It had no counters meanwhile. */
    check_equal(metrics_count(span.after, "pmu_cpu_instructions_user_total{cpu=\"1\"}"), 0);
    check_close(process_rise(span, "estimated_seconds", worker->pid), worker->used.cpu_seconds, 5);
}

/* The kernel goes through every step of a suspend, and the model clears the first CPU's PMU. */
static struct span suspend_and_count(struct agent *agent)
{
    struct span span = {.before = agent->last_scrape};

    write_text("/sys/power/pm_test", "core");
    write_text("/sys/power/state", "mem");
    span.after = agent_scrape(agent);
    check_promises(span);
    return span;
}

SYSTEM_TEST(the_first_cpu_counts_again_after_a_suspend, NEEDS_EXACT_PMU | NEEDS_MODEL)
{
    struct agent *agent = start_and_scrape();
    struct span span = suspend_and_count(agent);
    struct worker *loop = worker_start("loop", run_instructions, AMOUNT(LOOP));

    /* To the driver, a cleared counter has counted the rest of its period. */
    check_range(span_rise(span, "pmu_cpu_instructions_user_total"), 0, LOOP / 10.0);
    check_equal(span_rise(span, "pmu_agent_lost_total{reason=\"counter_stopped\"}"), 1);
    check_close(comm_rise(agent_watch_step(agent, loop), "instructions_user", loop->name), LOOP,
                0.01);
}

SYSTEM_TEST(the_second_cpu_counts_again_after_a_suspend, NEEDS_MODEL | NEEDS_TWO_CPUS)
{
    struct agent *agent = start_and_scrape();

    check_equal(
        span_rise(suspend_and_count(agent), "pmu_agent_lost_total{reason=\"counter_stopped\"}"), 2);
    check_second_cpu_counts(agent);
}

SYSTEM_TEST(a_gap_in_the_cpus_is_left_alone, NEEDS_TWO_CPUS)
{
    struct agent *agent = agent_start("-e", "minor-faults", "--cpus=1");
    struct worker *worker = worker_start("gap", work_on_second_cpu, nullptr);

    worker_step(worker);

    struct span span = agent_watch_step(agent, worker);

    check_range(process_rise(span, "page_faults", worker->pid), FAULTS, FAULTS + 10);
    check_equal(metrics_count(span.after, "pmu_cpu_seconds_total{cpu=\"0\"}"), 0);
    check_equal(metrics_sum(span.after, "pmu_cpu_watched{cpu=\"0\"}"), 0);
    check_promises(span);
}
