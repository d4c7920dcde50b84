/* A task that exhausts a limit loses its own detail, and nobody else anything. */
#include "support/client.h"
#include "support/storms.h"
#include "support/test.h"

constexpr int BRIEF_PROCESSES = 200;
constexpr int FAULTS_EACH = 100;

static double losses(struct span span, const char *reason)
{
    return span_rise(span, "pmu_agent_lost_total{reason=\"%s\"}", reason);
}

static double anonymous_mb(pid_t pid)
{
    return (double)process_status(pid, "RssAnon", 10) / 1024;
}

static void run_brief_processes(void *)
{
    worker_fork_many(scaled(BRIEF_PROCESSES, 20), 2, take_faults, AMOUNT(FAULTS_EACH));
}

SYSTEM_TEST(a_storm_of_renames_blurs_only_its_own_names, NEEDS_NOTHING)
{
    struct agent *agent = agent_start();
    struct worker *bystander = worker_start("bystander", run_brief_processes, nullptr);
    struct span span = {.before = agent_scrape(agent)};

    for (int i = 0; i < 4; i++)
        worker_resume(worker_start("offender", storm_of_renames, nullptr));
    worker_step(bystander);
    span.after = agent_scrape(agent);

    check_equal(comm_rise(span, "page_faults", bystander->name), bystander->used.page_faults);
    check_equal(losses(span, "records_full"), 0);
    check_range(losses(span, "restless_labels"), 4, INFINITY);
    check_range(comm_rise(span, "cpu_seconds", "(other)"), 0.1, INFINITY);
    check_close(span_rise(span, "pmu_agent_lost_seconds_total{reason=\"restless_labels\"}"),
                comm_rise(span, "cpu_seconds", "(other)"), 1e-6);
    check_promises(span);
}

static void *name_each_task(void *)
{
    for (unsigned task = 0; task < 3000; task++) {
        worker_rename(format("task%u", task));
        load_faults(2);
    }
    return nullptr;
}

static void run_pool(void *)
{
    pthread_join(worker_thread(name_each_task, nullptr), nullptr);
}

SYSTEM_TEST(a_thread_that_takes_many_names_stays_in_its_process, NEEDS_NOTHING)
{
    struct agent *agent = agent_start("--max-threads=10k");
    struct worker *pool = worker_start("pool", run_pool, nullptr);
    struct span span = agent_watch_step(agent, pool);

    check_equal(comm_rise(span, "page_faults", pool->name), pool->used.page_faults);
    check_range(
        span_rise(span, "pmu_thread_page_faults_total{pid=\"%d\",comm=\"task0\"}", pool->pid), 2,
        10);
    check_range(
        span_rise(span, "pmu_thread_page_faults_total{pid=\"%d\",comm=\"(other)\"}", pool->pid),
        1000, pool->used.page_faults);
}

static void visit(void *cgroup)
{
    cgroup_move(cgroup, 0);
    load_faults(FAULTS_EACH);
}

/* Each cgroup is gone before the next drain. */
static void check_brief_cgroups_are_named(struct agent *agent, int count)
{
    struct span span = {.before = agent_scrape(agent)};

    for (int i = 0; i < count; i++) {
        const char *cgroup = cgroup_make(format("brief%d", i));

        worker_reap(worker_fork(visit, (void *)cgroup));
        cgroup_remove(cgroup);
    }
    span.after = agent_scrape(agent);
    for (int i = 0; i < count; i++)
        check_range(cgroup_rise(span, "page_faults", cgroup_path(format("brief%d", i))),
                    FAULTS_EACH, 2 * FAULTS_EACH);
    check_promises(span);
}

SYSTEM_TEST(light_cgroup_churn_loses_no_path, NEEDS_NOTHING)
{
    struct agent *agent = agent_start();

    check_brief_cgroups_are_named(agent, (int)scaled(500, 20));
    check_equal(metrics_sum(agent->last_scrape, "pmu_agent_lost_total{reason=\"unknown_cgroup\"}"),
                0);
}

/* The table of paths may have 12 MiB, and the scope's names 4 MiB. */
static void check_storm_of_cgroups(void *visits, double most_left_mb)
{
    struct agent *agent = agent_start("--max-cgroups=500");
    pid_t collector = agent->command->pid;
    double before_mb = anonymous_mb(collector);
    struct worker *offender = worker_start("offender", storm_of_cgroups, visits);

    worker_resume(offender);
    sleep_ms(4000);
    check_brief_cgroups_are_named(agent, 20);
    check_range(anonymous_mb(collector) - before_mb, 0, 20);
    check_call(kill(offender->pid, SIGKILL));
    wait_until(anonymous_mb(collector) - before_mb < most_left_mb, "%.1f MB have not come back",
               anonymous_mb(collector) - before_mb);
}

SYSTEM_TEST(a_storm_of_empty_cgroups_takes_bounded_memory_and_gives_it_back, NEEDS_HOST)
{
    check_storm_of_cgroups(nullptr, 3);
}

SYSTEM_TEST(a_storm_of_visited_cgroups_takes_bounded_memory_and_gives_it_back, NEEDS_HOST)
{
    check_storm_of_cgroups(&(bool){true}, 8);
}

static void make_large_page(void)
{
    for (int i = 0; i < 1000; i++)
        worker_reap(worker_fork(visit, (void *)cgroup_make(format("%0240d", i))));
}

SYSTEM_TEST(stuck_readers_hold_a_bounded_number_of_pages, NEEDS_HOST)
{
    constexpr int READERS = 30;
    constexpr double STATED_BYTES = 32 << 20;
    struct agent *agent = agent_start("--interval=10ms");
    int readers[READERS], still_open = 0;

    make_large_page();

    double page_bytes = (double)strlen(agent_scrape(agent)->text);

    check_range(READERS * page_bytes, 1.5 * STATED_BYTES, INFINITY);
    for (int i = 0; i < READERS; i++) {
        readers[i] = client_open(agent, 1, "GET /metrics HTTP/1.1\r\nHost: a\r\n\r\n");
        sleep_ms(30);
    }
    agent_scrape(agent);
    for (int i = 0; i < READERS; i++)
        still_open += !client_is_dropped(readers[i]);
    check_range(still_open, 3, STATED_BYTES / page_bytes);
    check(!client_is_dropped(readers[READERS - 1]), "the latest reader was dropped");
}
