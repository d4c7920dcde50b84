/* Processes that come and go between two drains. */
#include "support/test.h"

struct launch {
    unsigned count;
    const char *const *words;
    double children_wait_seconds;
};

static void exec_words(void *words)
{
    worker_exec(words);
}

static void launch_all(void *argument)
{
    struct launch *launch = argument;

    launch->children_wait_seconds =
        worker_fork_many(launch->count, 4, exec_words, (void *)launch->words);
}

static double rise_of_both(struct span span, const char *count, const char *first,
                           const char *second)
{
    return comm_rise(span, count, first) + comm_rise(span, count, second);
}

SYSTEM_TEST(millisecond_processes_are_all_counted, NEEDS_NOTHING)
{
    constexpr int FAULTS_EACH = 10;
    const char *program = unique("program");
    struct launch *launch = sandbox_share(sizeof(*launch));

    suite_allow_seconds(300);
    launch->count = scaled(20000, 300);
    launch->words =
        WORDS(workload_named(program), "spin-us", "400", "faults", format("%d", FAULTS_EACH));

    struct agent *agent = agent_start();
    struct worker *launcher = worker_start("launcher", launch_all, launch);
    struct span span = agent_watch_step(agent, launcher);
    double cpu_seconds = rise_of_both(span, "cpu_seconds", launcher->name, program);
    double wait_seconds = rise_of_both(span, "wait_seconds", launcher->name, program);
    double faults = rise_of_both(span, "page_faults", launcher->name, program);
    double switches = rise_of_both(span, "context_switches", launcher->name, program);

    check_close(cpu_seconds, launcher->used.cpu_seconds, 0.01);
    check_close(faults, launcher->used.page_faults, 0.01);
    check_close(switches, launcher->used.context_switches, 0.01);
    check_close(wait_seconds, launcher->used.wait_seconds + launch->children_wait_seconds, 0.01);
    check_range(comm_rise(span, "page_faults", program), launch->count * FAULTS_EACH, faults);
    check_equal(span_rise(span, "pmu_agent_lost_total{reason=\"records_full\"}"), 0);
    check_promises(span);
}

static void fork_small_children(void *count)
{
    worker_fork_many(*(unsigned *)count, 2, take_faults, AMOUNT(5));
}

SYSTEM_TEST(reused_pids_lose_nothing, NEEDS_GUEST)
{
    constexpr int CHILDREN = 400;
    struct agent *agent = agent_start("--max-threads=1000");
    struct worker *parent = worker_start("reused", fork_small_children, AMOUNT(CHILDREN));

    /* Once pids have wrapped, they start again from 300. */
    override_setting("/proc/sys/kernel/pid_max", "340");

    struct span span = agent_watch_step(agent, parent);

    for (const char *const *scope = WORDS("process", "thread", "comm"); *scope; scope++) {
        const char *faults = format("pmu_%s_page_faults_total{comm=\"%s\"}", *scope, parent->name);

        check_equal(span_rise(span, "%s", faults), parent->used.page_faults);
        check_range(metrics_count(span.after, "%s", faults), 1, 340);
    }
    check_promises(span);
}

SYSTEM_TEST(a_filling_bank_wakes_the_collector, NEEDS_NOTHING)
{
    unsigned records = scaled(4096, 256);
    struct agent *agent = agent_start("--interval=3600", format("--max-records=%u", records));
    struct worker *storm = worker_start("storm", fork_small_children, AMOUNT(3 * records));
    struct span span = agent_watch_step(agent, storm);

    check_equal(comm_rise(span, "page_faults", storm->name), storm->used.page_faults);
    check_equal(span_rise(span, "pmu_agent_lost_total{reason=\"records_full\"}"), 0);
    check_promises(span);
}

SYSTEM_TEST(a_full_bank_counts_the_rest_as_unknown, NEEDS_NOTHING)
{
    struct agent *agent = agent_start("--max-records=256", "--events=minor-faults");
    struct worker *storm = worker_start("storm", fork_small_children, AMOUNT(600));
    struct span span = {.before = agent_scrape(agent)};

    check_call(kill(agent->command->pid, SIGSTOP));
    worker_step(storm);
    check_call(kill(agent->command->pid, SIGCONT));
    span.after = agent_scrape(agent);

    double named = comm_rise(span, "page_faults", storm->name);
    double unknown = comm_rise(span, "page_faults", "(unknown)");

    check_range(span_rise(span, "pmu_agent_lost_total{reason=\"records_full\"}"), 1, INFINITY);
    check_range(named, 0, storm->used.page_faults - 1);
    /* On the host, other processes add to the unknown. */
    check_range(named + unknown, storm->used.page_faults,
                machine_is_guest() ? storm->used.page_faults * 1.01 : INFINITY);
    check_range(cgroup_rise(span, "page_faults", "(unknown)"), unknown, INFINITY);
    check_promises(span);

    struct worker *later = worker_start("later", take_faults, AMOUNT(1000));

    span = agent_watch_step(agent, later);
    check_equal(comm_rise(span, "page_faults", later->name), later->used.page_faults);
    check_promises(span);
}
