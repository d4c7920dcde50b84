/* Known numbers of faults, as a built-in count and as a software event. */
#include "support/test.h"

constexpr int FAULTS = 10000;
constexpr int THREADS = 100;
constexpr int SLACK = 10;

static pthread_barrier_t barrier;

static void *take_share_of_faults(void *amount)
{
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    take_faults(amount);
    return nullptr;
}

/* Pauses once the threads exist, since their stacks take faults too. */
static void run_threads(unsigned faults_each, bool pause)
{
    pthread_t threads[THREADS];

    pthread_barrier_init(&barrier, nullptr, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        threads[i] = worker_thread(take_share_of_faults, &faults_each);
    pthread_barrier_wait(&barrier);
    if (pause)
        worker_pause();
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], nullptr);
}

/* In both bodies, a first small round faults in the code. */
static void fault_in_threads(void *)
{
    run_threads(1, false);
    run_threads(FAULTS / THREADS, true);
    worker_pause();
}

static void fault_alone(void *)
{
    load_faults(1);
    worker_pause();
    load_faults(FAULTS);
    worker_pause();
}

static void check_faults_of(void (*body)(void *))
{
    struct agent *agent = agent_start("--events=minor-faults");
    struct worker *worker = worker_start("faults", body, nullptr);
    const char *cgroup = cgroup_make("faults");

    cgroup_move(cgroup, worker->pid);
    worker_step(worker);

    struct span span = agent_watch_step(agent, worker);

    for (const char *const *count = WORDS("minor_faults", "page_faults"); *count; count++) {
        double faults = process_rise(span, *count, worker->pid);

        check_range(faults, FAULTS, FAULTS + SLACK);
        check_equal(comm_rise(span, *count, worker->name), faults);
        check_equal(cgroup_rise(span, *count, cgroup), faults);
    }
    check_promises(span);
}

SYSTEM_TEST(faults_of_one_thread_are_exact, NEEDS_NOTHING)
{
    check_faults_of(fault_alone);
}

SYSTEM_TEST(faults_of_exited_threads_stay_with_their_process, NEEDS_NOTHING)
{
    check_faults_of(fault_in_threads);
}

constexpr int JOBS = 300;
constexpr int JOB_FAULTS = 2000;

static void run_named_job(void *name)
{
    worker_rename(name);
    load_faults(JOB_FAULTS);
}

static void run_jobs(void *)
{
    for (int job = 0; job < JOBS; job++)
        worker_reap(worker_fork(run_named_job, (void *)unique(format("job%d", job))));
}

/* Some hosts' kernels skip the switch program now and then; no overflow may then go astray. */
SYSTEM_TEST(each_of_many_jobs_keeps_its_own_events, NEEDS_HOST)
{
    struct agent *agent = agent_start("--events=minor-faults");
    struct span span = agent_watch_step(agent, worker_start("jobs", run_jobs, nullptr));

    for (int job = 0; job < JOBS; job++)
        check_range(comm_rise(span, "minor_faults", unique(format("job%d", job))), JOB_FAULTS,
                    INFINITY);
}
