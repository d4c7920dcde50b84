/* The five promises, in every scrape of a seeded mix of forks, execs, renames, moves and exits. */

#include "support/test.h"

constexpr int NAMES = 12;
constexpr int CGROUPS = 6;
constexpr int DEEPEST = 3;
constexpr int AT_ONCE = 3;

#ifdef __SANITIZE_ADDRESS__
#define MOST_GROWTH_KB INFINITY /* ASan holds on to freed memory */
#else
#define MOST_GROWTH_KB 8192
#endif

struct world {
    const char *programs[NAMES]; /* each has its own name */
    const char *cgroups[CGROUPS];
    bool finished;
};

struct life {
    struct world *world;
    unsigned seed;
    int depth;
};

static unsigned pick(struct life *life, unsigned choices)
{
    return (unsigned)rand_r(&life->seed) % choices;
}

static void *fault_in_thread(void *unused)
{
    load_faults(20);
    return unused;
}

static void live(void *argument)
{
    struct life *life = argument;
    const struct world *world = life->world;

    for (unsigned steps = pick(life, 10); steps > 0; steps--) {
        const char *program = world->programs[pick(life, NAMES)];
        struct life child = {life->world, pick(life, RAND_MAX), life->depth + 1};
        unsigned action = pick(life, 16);

        if (action < 3 && child.depth <= DEEPEST)
            worker_reap(worker_fork(live, &child));
        else if (action < 6)
            worker_rename(basename(program));
        else if (action < 8)
            cgroup_move(world->cgroups[pick(life, CGROUPS)], 0);
        else if (action < 9)
            worker_exec(WORDS(program, "faults", "10", "spin-us", "100"));
        else if (action < 10)
            pthread_join(worker_thread(fault_in_thread, nullptr), nullptr);
        else if (action < 13)
            load_faults(pick(life, 50));
        else
            load_spin_us(pick(life, 500));
    }
}

static void run_world(void *argument)
{
    struct world *world = argument;
    const char *chosen_seed = getenv("PMU_TEST_SEED");
    unsigned seed = chosen_seed ? (unsigned)strtoul(chosen_seed, nullptr, 10) : 1;

    for (unsigned round = 0; round < scaled(200, 25); round++) {
        pid_t children[AT_ONCE];

        for (int i = 0; i < AT_ONCE; i++)
            children[i] = worker_fork(live, &(struct life){world, (unsigned)rand_r(&seed), 1});
        for (int i = 0; i < AT_ONCE; i++)
            worker_reap(children[i]);
    }
    world->finished = true;
}

static struct world *make_world(void)
{
    struct world *world = sandbox_share(sizeof(*world));

    for (int i = 0; i < NAMES; i++)
        world->programs[i] = workload_named(unique(format("name%d", i)));
    for (int i = 0; i < CGROUPS; i++)
        world->cgroups[i] = cgroup_make(format("group%d", i));
    return world;
}

/* Returns the span of the whole run, having checked every scrape in it. */
static struct span watch_world(struct agent *agent, struct world *world, struct worker *root,
                               double series_limit)
{
    struct span whole = {agent_scrape(agent), nullptr}, step = {nullptr, whole.before};
    size_t descriptors = process_descriptors(agent->command->pid);
    unsigned long long resident_kb = process_status(agent->command->pid, "RssAnon", 10);
    int scrapes = 0;

    worker_resume(root);
    for (; !root->ended; scrapes++) {
        sleep_ms(60);
        if (world->finished)
            worker_wait(root);
        step =
            (struct span){step.after, root->ended ? agent_scrape(agent) : agent_scrape_now(agent)};
        check_promises(step);
        check_range(metrics_count(step.after, "pmu_process_page_faults_total"), 0, series_limit);
        check_range(metrics_count(step.after, "pmu_comm_page_faults_total"), 2, series_limit + 2);
        check_range(metrics_count(step.after, "pmu_cgroup_page_faults_total"), 2, series_limit + 2);
    }
    check_range(scrapes, 3, INFINITY);
    /* A drain may have a directory and a file open. */
    check_range(process_descriptors(agent->command->pid), 1, (double)descriptors + 2);
    check_range(process_status(agent->command->pid, "RssAnon", 10), 0,
                (double)resident_kb + MOST_GROWTH_KB);
    whole.after = step.after;
    return whole;
}

static void check_complete(void)
{
    struct agent *agent =
        agent_start("--interval=50ms", "--events=minor-faults", "--max-processes=500",
                    "--max-comms=500", "--max-cgroups=500");
    struct world *world = make_world();
    struct worker *root = worker_start("name0", run_world, world);

    cgroup_move(world->cgroups[0], root->pid);

    struct span span = watch_world(agent, world, root, 500);
    double by_name = 0, by_cgroup = 0, cpu_seconds = 0;

    for (int i = 0; i < NAMES; i++) {
        by_name += comm_rise(span, "page_faults", basename(world->programs[i]));
        cpu_seconds += comm_rise(span, "cpu_seconds", basename(world->programs[i]));
    }
    for (int i = 0; i < CGROUPS; i++)
        by_cgroup += cgroup_rise(span, "page_faults", world->cgroups[i]);
    check_equal(by_name, root->used.page_faults);
    check_equal(by_cgroup, root->used.page_faults);
    /* getrusage misses the end of each thread that exits before its process. */
    check_range(cpu_seconds, root->used.cpu_seconds * 0.998, root->used.cpu_seconds * 1.05);
    /* Some kernels now and then skip the switch program; the stint that follows is an estimate. */
    if (span_rise(span, "pmu_agent_lost_total") == 0)
        check_equal(span_rise(span, "pmu_comm_estimated_seconds_total"), 0);
}

SYSTEM_TEST(promises_hold_in_a_random_workload, NEEDS_NOTHING)
{
    check_complete();
}

SYSTEM_TEST(promises_hold_in_a_random_workload_on_several_cpus, NEEDS_GUEST | NEEDS_TWO_CPUS)
{
    check_complete();
}

SYSTEM_TEST(promises_hold_in_a_random_workload_past_every_limit, NEEDS_NOTHING)
{
    struct agent *agent = agent_start("--interval=50ms", "--max-processes=4", "--max-comms=4",
                                      "--max-cgroups=4", "--max-records=256");
    struct world *world = make_world();
    struct span span = watch_world(agent, world, worker_start("name0", run_world, world), 4);

    check_range(comm_rise(span, "page_faults", "(other)"), 1, INFINITY);
    check_range(cgroup_rise(span, "page_faults", "(other)"), 1, INFINITY);
}
