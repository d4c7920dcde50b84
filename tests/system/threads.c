/* Thread groups whose leader does not stay. Parsing a scrape rejects duplicate series. */
#include <sys/syscall.h>

#include "support/test.h"

constexpr int LEADER_FAULTS = 1000;
constexpr int THREAD_FAULTS = 2000;
constexpr int PROGRAM_FAULTS = 4000;
constexpr int SLACK = 100;

static void check_nothing_lost(struct span span, const struct worker *worker)
{
    check_equal(process_rise(span, "page_faults", worker->pid), worker->used.page_faults);
    check_equal(span_rise(span, "pmu_thread_page_faults_total{pid=\"%d\"}", worker->pid),
                worker->used.page_faults);
    check_promises(span);
}

static void *fault_and_exec(void *program)
{
    load_faults(THREAD_FAULTS);
    worker_exec(WORDS(program, "faults", format("%d", PROGRAM_FAULTS)));
}

static void let_a_thread_exec(void *program)
{
    load_faults(LEADER_FAULTS);
    pthread_join(worker_thread(fault_and_exec, program), nullptr);
}

SYSTEM_TEST(exec_from_another_thread_loses_nothing, NEEDS_NOTHING)
{
    struct agent *agent = agent_start("--max-threads=10k");
    const char *new = unique("new");
    struct worker *worker = worker_start("old", let_a_thread_exec, (void *)workload_named(new));
    struct span span = agent_watch_step(agent, worker);

    check_range(comm_rise(span, "page_faults", worker->name), LEADER_FAULTS + THREAD_FAULTS,
                LEADER_FAULTS + THREAD_FAULTS + SLACK);
    check_range(comm_rise(span, "page_faults", new), PROGRAM_FAULTS, PROGRAM_FAULTS + SLACK);
    check_nothing_lost(span, worker);
}

static pthread_t leader;

static void *outlive_leader(void *name)
{
    worker_rename(name);
    pthread_join(leader, nullptr);
    /* Long enough for drains to see the leader's end first. */
    sleep_ms(200);
    load_faults(THREAD_FAULTS);
    _exit(EXIT_SUCCESS);
}

static void exit_before_thread(void *thread_name)
{
    leader = pthread_self();
    load_faults(LEADER_FAULTS);
    worker_thread(outlive_leader, thread_name);
    syscall(SYS_exit, 0);
}

SYSTEM_TEST(a_leader_that_exits_first_loses_nothing, NEEDS_NOTHING)
{
    struct agent *agent = agent_start("--max-threads=10k", "--interval=50ms");
    const char *thread = unique("thread");
    struct worker *worker = worker_start("leader", exit_before_thread, (void *)thread);
    struct span span = agent_watch_step(agent, worker);

    check_equal(comm_rise(span, "page_faults", worker->name), worker->used.page_faults);
    check_range(span_rise(span, "pmu_thread_page_faults_total{comm=\"%s\"}", thread), THREAD_FAULTS,
                THREAD_FAULTS + SLACK);
    check_equal(metrics_count(span.after, "pmu_comm_page_faults_total{comm=\"%s\"}", thread), 0);
    check_nothing_lost(span, worker);
}
