/* CPUs that are left out by default, and counting on them when asked. */
#include <sched.h>

#include "support/test.h"

constexpr int ISOLATED = 1;
constexpr int TICKLESS = 2;
constexpr int LOOP = 100000000;

/* The suite's own CPUs do not include these. */
static void move_to(unsigned cpu)
{
    cpu_set_t only = {};

    CPU_SET(cpu, &only);
    check_call(sched_setaffinity(0, sizeof(only), &only));
}

static void loop_on(void *cpu)
{
    move_to(*(unsigned *)cpu);
    for (;;) {
        worker_pause();
        load_instructions(LOOP);
    }
}

static const char *top_output(const char *const *options)
{
    struct command *top = command_expect(
        command_start(words_join(WORDS("pmu-top", "-d", "20ms"), options), nullptr), 0);

    return format("%s%s", command_output(top), command_errors(top));
}

SYSTEM_TEST(every_view_names_the_cpus_that_are_not_watched, NEEDS_ISOLATED_CPUS)
{
    const char *logged = "not watching CPUs 1-2";
    struct worker *hidden = worker_start("hidden", loop_on, AMOUNT(ISOLATED));

    worker_step(hidden);

    struct agent *agent = agent_start(socket_option());
    const struct metrics *metrics = agent_watch_step(agent, hidden).after;

    check_equal(count_lines(command_errors(agent->command), logged), 1);
    for (int cpu = 0; cpu < 3; cpu++) {
        check_equal(metrics_sum(metrics, "pmu_cpu_watched{cpu=\"%d\"}", cpu), cpu == 0);
        check_equal(metrics_sum(metrics, "pmu_cpu_active{cpu=\"%d\"}", cpu), cpu == 0);
    }
    assert_string_equal(json_text(json_parse(command_output(command_run(
                                      0, "pmuctl", "status", "--json", socket_option()))),
                                  "/cpus/unwatched"),
                        "1-2");

    for (const char *const *source = WORDS(socket_option(), "--socket=none"); *source; source++) {
        const char *table = top_output(WORDS(*source, "-p", format("%d", hidden->pid)));

        check_contains(table, "1 of 3 CPUs");
        check_contains(table, "Not watched (see --cpus): CPUs 1-2");
        check_contains(table, "Nothing that was asked for ran on the watched CPUs");
        check(!strstr(table, "Machine:"), "%s", table);
        check_contains(top_output(WORDS(*source, "--json")), "\"unwatched_cpus\":[1,2]");
        check_contains(top_output(WORDS(*source, "--csv")), logged);
    }
    check_contains(command_errors(command_run(0, "pmu-top", "--", "true")), "Not watched");
}

static void visit_the_isolated_cpu(void *)
{
    load_instructions(LOOP / 10);
    move_to(ISOLATED);
    load_instructions(LOOP);
    move_to(0);
    load_instructions(LOOP / 10);
    worker_pause();
}

SYSTEM_TEST(time_on_an_isolated_cpu_is_not_put_on_a_watched_one, NEEDS_ISOLATED_CPUS)
{
    struct agent *agent = agent_start();
    struct worker *visitor = worker_start("visitor", visit_the_isolated_cpu, nullptr);
    struct span span = agent_watch_step(agent, visitor);

    check_close(comm_rise(span, "cpu_seconds", visitor->name), visitor->used.cpu_seconds / 6, 5);
    check_promises(span);
}

/* Without ticks, the kernel would throttle at the 400th interrupt, or here at the 20th. */
SYSTEM_TEST(a_tickless_cpu_that_is_chosen_is_never_throttled, NEEDS_ISOLATED_CPUS)
{
    override_setting("/proc/sys/kernel/perf_event_max_sample_rate", "5000");

    struct worker *loop = worker_start("loop", loop_on, AMOUNT(TICKLESS));
    struct agent *agent =
        agent_start("--cpus=1-2", "--accounting=overflow", "-e", "instructions:u");

    worker_step(loop);
    for (int round = 0; round < 3; round++) {
        struct span span = agent_watch_step(agent, loop);

        check_close(comm_rise(span, "instructions_user", loop->name), LOOP, 1);
        check_equal(span_rise(span, "pmu_cpu_overflows_total{cpu=\"2\"}"), 0);
        check_promises(span);
    }
    check_equal(metrics_sum(agent->last_scrape, "pmu_agent_lost_total"), 0);
    check_equal(metrics_sum(agent->last_scrape, "pmu_cpu_watched{cpu=\"2\"}"), 1);
    check_contains(command_errors(agent->command), "not watching CPU 0,");
}
