/* Counts from before a rename, an exec or a cgroup move stay under the old label. */
#include <sched.h>

#include "support/test.h"

constexpr int FAULTS_BEFORE = 1000;
constexpr int FAULTS_AFTER = 3000;
constexpr int NEWBORN_FAULTS = 100;
constexpr int SLACK = 100; /* for the faults of the change itself */
constexpr int ROUNDS = 100;
constexpr int LONG_US = 300;
constexpr int SHORT_US = 100;

static void check_split(double before, double after)
{
    check_range(before, FAULTS_BEFORE, FAULTS_BEFORE + SLACK);
    check_range(after, FAULTS_AFTER, FAULTS_AFTER + SLACK);
}

static void check_faults_follow_name(void (*body)(void *))
{
    struct agent *agent = agent_start("--events=minor-faults");
    struct worker *worker = worker_start("old", body, (void *)workload_named(unique("new")));
    struct span span = agent_watch_step(agent, worker);

    for (const char *const *count = WORDS("minor_faults", "page_faults"); *count; count++)
        check_split(comm_rise(span, *count, worker->name), comm_rise(span, *count, unique("new")));
    check_equal(comm_rise(span, "page_faults", worker->name) +
                    comm_rise(span, "page_faults", unique("new")),
                worker->used.page_faults);
    check_promises(span);
}

static void fault_around_rename(void *program)
{
    load_faults(FAULTS_BEFORE);
    worker_rename(basename(program));
    load_faults(FAULTS_AFTER);
}

SYSTEM_TEST(faults_before_a_rename_keep_the_old_name, NEEDS_NOTHING)
{
    check_faults_follow_name(fault_around_rename);
}

static void fault_around_exec(void *program)
{
    load_faults(FAULTS_BEFORE);
    worker_exec(WORDS(program, "faults", format("%d", FAULTS_AFTER)));
}

SYSTEM_TEST(faults_before_an_exec_keep_the_old_name, NEEDS_NOTHING)
{
    check_faults_follow_name(fault_around_exec);
}

static void fault_around_move(void *cgroup)
{
    load_faults(FAULTS_BEFORE);
    cgroup_move(cgroup, 0);
    load_faults(FAULTS_AFTER);
}

SYSTEM_TEST(faults_before_a_move_keep_the_old_cgroup, NEEDS_NOTHING)
{
    struct agent *agent = agent_start("--events=minor-faults");
    const char *old = cgroup_make("old"), *new = cgroup_make("new");
    struct worker *worker = worker_start("mover", fault_around_move, (void *)new);

    cgroup_move(old, worker->pid);

    struct span span = agent_watch_step(agent, worker);

    for (const char *const *count = WORDS("minor_faults", "page_faults"); *count; count++)
        check_split(cgroup_rise(span, *count, old), cgroup_rise(span, *count, new));
    check_promises(span);
}

/* Each name has at least the time spun under it, and together they have no more than was used. */
static void check_time_follows_name(void (*body)(void *))
{
    struct agent *agent = agent_start();
    struct worker *worker = worker_start("old", body, (void *)workload_named(unique("new")));
    struct span span = agent_watch_step(agent, worker);
    double old = comm_rise(span, "cpu_seconds", worker->name);
    double new = comm_rise(span, "cpu_seconds", unique("new"));

    check_range(old, 0.99 * ROUNDS * LONG_US / 1e6, INFINITY);
    check_range(new, 0.99 * ROUNDS * SHORT_US / 1e6, INFINITY);
    check_close(old + new, worker->used.cpu_seconds, 0.2);
}

static void spin_around_rename(void *program)
{
    load_spin_us(LONG_US);
    worker_rename(basename(program));
    load_spin_us(SHORT_US);
}

static void spin_around_renames(void *program)
{
    worker_fork_many(ROUNDS, 1, spin_around_rename, program);
}

SYSTEM_TEST(time_far_below_a_tick_stays_with_the_name_before_a_rename, NEEDS_NOTHING)
{
    check_time_follows_name(spin_around_renames);
}

static void rename_back_and_forth(void *program)
{
    for (int round = 0; round < ROUNDS; round++) {
        spin_around_rename(program);
        worker_rename(unique("old"));
    }
}

SYSTEM_TEST(time_follows_many_renames_within_one_tick, NEEDS_NOTHING)
{
    check_time_follows_name(rename_back_and_forth);
}

static void spin_around_exec(void *program)
{
    load_spin_us(LONG_US);
    worker_exec(WORDS(program, "spin-us", format("%d", SHORT_US)));
}

static void spin_around_execs(void *program)
{
    /* A migration at exec would bring the run time up to date, and so hide a fault. */
    machine_pin(0);
    worker_fork_many(ROUNDS, 1, spin_around_exec, program);
}

SYSTEM_TEST(time_far_below_a_tick_stays_with_the_name_before_an_exec, NEEDS_NOTHING)
{
    check_time_follows_name(spin_around_execs);
}

static void fault_in_recreated_cgroups(void *home)
{
    for (int round = 0; round < 3; round++) {
        const char *cgroup = cgroup_make("again");

        cgroup_move(cgroup, 0);
        load_faults(FAULTS_BEFORE);
        cgroup_move(home, 0);
        cgroup_remove(cgroup);
    }
}

SYSTEM_TEST(a_recreated_cgroup_continues_its_one_series, NEEDS_NOTHING)
{
    struct agent *agent = agent_start();
    const char *home = cgroup_make("home"), *again = cgroup_path("again");

    for (int round = 0; round < 2; round++) {
        struct worker *worker = worker_start("mover", fault_in_recreated_cgroups, (void *)home);

        cgroup_move(home, worker->pid);

        struct span span = agent_watch_step(agent, worker);
        double faults = cgroup_rise(span, "page_faults", again);

        check_range(faults, 3 * FAULTS_BEFORE, 3 * FAULTS_BEFORE + SLACK);
        check_equal(faults + cgroup_rise(span, "page_faults", home), worker->used.page_faults);
        check_promises(span);
    }
}

static void fault_and_move(void *cgroup)
{
    load_faults(NEWBORN_FAULTS);
    cgroup_move(cgroup, 0);
}

static void fork_movers(void *cgroup)
{
    worker_fork_many(scaled(5000, 50), 2, fault_and_move, cgroup);
}

/* Some kernels now and then skip the switch program, so that a move is the first sign of a task. */
SYSTEM_TEST(a_newborn_that_moves_at_once_leaves_its_counts_where_it_was_born, NEEDS_NOTHING)
{
    struct agent *agent = agent_start();
    const char *home = cgroup_make("home"), *away = cgroup_make("away");
    struct worker *worker = worker_start("mover", fork_movers, (void *)away);

    cgroup_move(home, worker->pid);

    struct span span = agent_watch_step(agent, worker);
    double at_home = cgroup_rise(span, "page_faults", home);

    check_range(at_home, scaled(5000, 50) * NEWBORN_FAULTS, INFINITY);
    check_equal(at_home + cgroup_rise(span, "page_faults", away), worker->used.page_faults);
    check_promises(span);
}

static void *spin_in_real_time(void *unused)
{
    machine_pin(1);
    check_call(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1}));
    spin_forever(unused);
    return nullptr;
}

static void spin_in_a_second_thread(void *)
{
    pthread_join(worker_thread(spin_in_real_time, nullptr), nullptr);
}

/* Nothing switches it out, and no drain comes until the scrape. */
SYSTEM_TEST(a_thread_that_is_moved_while_it_runs_elsewhere_changes_cgroup_at_once, NEEDS_TWO_CPUS)
{
    machine_pin(0);

    struct agent *agent = agent_start("--interval=3600");
    struct worker *spinner = worker_start("spinner", spin_in_a_second_thread, nullptr);
    const char *cgroup = cgroup_make("new");

    worker_resume(spinner);

    struct span span = {.before = agent_scrape(agent)};

    cgroup_move(cgroup, spinner->pid);
    sleep_ms(50);

    double by_then = process_cpu_seconds(spinner->pid);

    sleep_ms(300);

    double since = process_cpu_seconds(spinner->pid) - by_then;

    span.after = agent_scrape_now(agent);
    check_range(cgroup_rise(span, "cpu_seconds", cgroup), since - machine_tick_seconds(), INFINITY);
    check_promises(span);
}
