/* Overflow accounting, and sampling with software events. */
#include "support/test.h"

constexpr int BURST = 500000000; /* instructions */

struct player {
    int from, to;
    bool serves;
    unsigned work, spin_us; /* faults, or instructions */
    void (*load)(uint64_t);
};

static void play(void *argument)
{
    const struct player *player = argument;
    char ball = 0;

    machine_pin(0);
    worker_pause();
    if (player->serves)
        check_call(write(player->to, &ball, 1));
    while (read(player->from, &ball, 1) == 1) {
        if (player->work)
            player->load(player->work);
        if (player->spin_us)
            load_spin_us(player->spin_us);
        check_call(write(player->to, &ball, 1));
    }
}

/* Two processes that take turns on one CPU until the test ends. */
static void start_match(struct worker *workers[2], struct player first, struct player second)
{
    int pipes[4];

    check_call(pipe(pipes));
    check_call(pipe(pipes + 2));
    for (int i = 0; i < 4; i++)
        sandbox_keep_fd(pipes[i]);
    first.serves = true;
    first.from = pipes[0], second.to = pipes[1], second.from = pipes[2], first.to = pipes[3];
    workers[0] = worker_start("heavy", play, &first);
    workers[1] = worker_start("light", play, &second);
    for (int i = 0; i < 2; i++)
        worker_step(workers[i]);
    for (int i = 0; i < 2; i++)
        worker_resume(workers[i]);
}

static void end_match(struct worker *workers[2])
{
    for (int i = 0; i < 2; i++)
        check_call(kill(workers[i]->pid, SIGKILL));
}

static double heavy_share(struct span span, const char *count, struct worker *workers[2])
{
    double heavy = process_rise(span, count, workers[0]->pid);

    return 100 * heavy / (heavy + process_rise(span, count, workers[1]->pid));
}

/* The first does three times the work of the second, which spins to make up the time. */
static struct span watch_uneven_match(struct agent *agent, struct worker *workers[2],
                                      struct player light, unsigned milliseconds)
{
    start_match(workers, (struct player){.work = 3 * light.work, .load = light.load}, light);
    agent_scrape(agent);

    struct span span = {.before = agent_scrape(agent)};

    sleep_ms(milliseconds);
    span.after = agent_scrape(agent);
    end_match(workers);
    check_promises(span);
    return span;
}

SYSTEM_TEST(overflow_shares_of_faults_follow_faults_not_time, NEEDS_HOST)
{
    static const unsigned lengths[] = {1, 16, 64};
    struct agent *agent = agent_start("--accounting=overflow", "-e", "minor-faults");
    struct worker *workers[2];

    for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
        struct player light = {.work = lengths[i], .spin_us = 2 * lengths[i], .load = load_faults};
        struct span span = watch_uneven_match(agent, workers, light, 10000);

        check_close(heavy_share(span, "minor_faults", workers), 75, 4); /* three points */
        check_close(heavy_share(span, "page_faults", workers), 75, 0.1);
        check_close(process_rise(span, "estimated_seconds", workers[0]->pid),
                    process_rise(span, "cpu_seconds", workers[0]->pid), 0);
        check_close(span_rise(span, "pmu_cpu_minor_faults_total{cpu=\"0\"}"),
                    span_rise(span, "pmu_cpu_page_faults_total{cpu=\"0\"}"), 2);
    }
}

SYSTEM_TEST(overflow_shares_of_instructions_are_close, NEEDS_EXACT_PMU)
{
    static const unsigned lengths[] = {262144, 1000000};
    struct agent *agent = agent_start("--accounting=overflow", "-e", "instructions");
    struct worker *workers[2];

    machine_make_overflows_prompt();
    for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
        struct player light = {.work = lengths[i], .load = load_instructions};
        struct span span = watch_uneven_match(agent, workers, light, 10000);

        check_close(heavy_share(span, "instructions", workers), 75, 4);
        check_range(span_rise(span, "pmu_cpu_overflows_total"), 2000, 6000);
    }
}

static bool is_estimating(struct agent *agent)
{
    struct span span = {agent->last_scrape, agent_scrape(agent)};

    check_promises(span);
    return span_rise(span, "pmu_cpu_estimated_seconds_total{cpu=\"0\"}") >
           span_rise(span, "pmu_cpu_seconds_total{cpu=\"0\"}") / 2;
}

SYSTEM_TEST(auto_follows_a_switch_storm_and_loses_nothing, NEEDS_HOST)
{
    struct agent *agent = agent_start("--accounting=auto", "--interval=1h", "--budget=0.2", "-e",
                                      "minor-faults,major-faults,page-faults:u,page-faults:k");
    struct span whole = {.before = agent_scrape(agent)};
    struct worker *workers[2];

    start_match(workers, (struct player){.work = 1, .load = load_faults}, (struct player){});
    agent_scrape(agent);
    agent_scrape(agent);
    check(is_estimating(agent), "still exact after two drains of a storm");
    end_match(workers);
    wait_until(!is_estimating(agent), "not exact again after the storm");

    struct worker *calm = worker_start("calm", take_faults, AMOUNT(5000));
    double counted = process_rise(agent_watch_step(agent, calm), "minor_faults", calm->pid);

    check_range(counted, 5000, calm->used.page_faults);
    whole.after = agent->last_scrape;
    /* The built-in count has a few more, which the kernel took on a task's behalf. */
    check_close(process_rise(whole, "minor_faults", workers[0]->pid),
                process_rise(whole, "page_faults", workers[0]->pid), 2);
}

static void trickle_then_bursts(void *)
{
    for (int i = 0; i < 500; i++) {
        load_instructions(5000);
        sleep_ms(10);
    }
    for (;;) {
        worker_pause();
        load_instructions(BURST);
    }
}

static double throttlings(struct span span)
{
    return span_rise(span, "pmu_agent_lost_total{reason=\"throttled\"}");
}

/* Either the count is all there, or the agent says that it is not. */
static void check_burst(struct span span)
{
    check_promises(span);
    check_close(span_rise(span, "pmu_cpu_instructions_user_total"), BURST,
                throttlings(span) > 0 ? 10 : 1);
}

SYSTEM_TEST(a_sudden_burst_loses_nothing_silently, NEEDS_EXACT_PMU)
{
    struct agent *agent = agent_start("--accounting=overflow", "-e", "instructions:u");
    struct worker *worker = worker_start("burst", trickle_then_bursts, nullptr);

    worker_step(worker);
    check_burst(agent_watch_step(agent, worker));
}

SYSTEM_TEST(a_lowered_sample_rate_loses_nothing_silently, NEEDS_EXACT_PMU)
{
    static const char limit[] = "/proc/sys/kernel/perf_event_max_sample_rate";
    struct agent *agent = agent_start("--accounting=overflow", "-e", "instructions:u");
    struct worker *worker = worker_start("burst", trickle_then_bursts, nullptr);

    worker_step(worker);

    /* The agent hears of it only by being throttled. */
    struct span span = {.before = agent_scrape(agent)};

    override_setting(limit, "1");
    worker_step(worker);
    span.after = agent_scrape(agent);
    check_burst(span);

    /* From then on nothing interrupts, so nothing is lost. */
    span = agent_watch_step(agent, worker);
    check_promises(span);
    check_close(process_rise(span, "instructions_user", worker->pid), BURST, 0.01);
    check_range(process_rise(span, "estimated_seconds", worker->pid), 0, 0);
    check_range(throttlings(span), 0, 0);
    check_contains(command_errors(agent->command), "perf_event_max_sample_rate is 1, too low");

    /* A sixteenth of this is 250 interrupts a second. */
    write_text(limit, "4000");
    agent_watch_step(agent, worker);
    agent_watch_step(agent, worker);
    span = agent_watch_step(agent, worker);
    check_burst(span);
    check_equal(throttlings(span), 0);
    worker_resume(worker_start("steady", spin_forever, nullptr));
    agent_scrape(agent);
    span.before = agent_scrape(agent);
    sleep_ms(250);
    span.after = agent_scrape(agent);
    check_range(span_rise(span, "pmu_cpu_overflows_total") /
                    span_rise(span, "pmu_cpu_seconds_total"),
                100, 260);
}

SYSTEM_TEST(an_idle_cpu_is_not_woken, NEEDS_GUEST | NEEDS_TWO_CPUS)
{
    machine_pin(0);

    struct agent *agent = agent_start("--interval=10ms");
    struct span span = {.before = agent_scrape(agent)};
    char calls[2][32];

    for (int i = 0; i < 2; i++) {
        const char *line =
            strstr(read_text("/proc/interrupts"), guest()->offers & NEEDS_ARM ? "IPI1:" : "CAL:");

        check(line && sscanf(line, "%*s %*s %31s", calls[i]) == 1, "no count of function calls");
        sleep_ms(i ? 0 : 2000);
    }
    span.after = agent_scrape(agent);
    /* Of 200 drains, only those after the kernel's own housekeeping need it. */
    check_range(strtod(calls[1], nullptr) - strtod(calls[0], nullptr), 0, 60);
    check_close(span_rise(span, "pmu_cpu_seconds_total{cpu=\"1\"}"),
                span.after->answered_at - span.before->answered_at, 2);
}
