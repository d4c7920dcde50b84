/* libpmu: starting, stopping and replacing counts; threads; fork. */
#include "support/counting.h"

LIBPMU_TEST(libpmu_counts_only_while_started, NEEDS_NOTHING)
{
    struct pmu_counters *counters = open_config(config_of("page-faults,task-clock"), 0);

    load_faults(100);
    check_equal(count_of(counters, 0) + count_of(counters, 1), 0);
    check_pmu(pmu_start(counters));
    load_faults(200);
    check_faults(count_of(counters, 0), 200);
    check_pmu(pmu_stop(counters));
    load_faults(400);
    check_pmu(pmu_start(counters));
    load_faults(800);
    check_faults(count_of(counters, 0), 1000);
    check_pmu(pmu_clear(counters));
    load_faults(50);
    check_faults(count_of(counters, 0), 50);
}

/* The kernel treats each clock as a PMU of its own, whether it leads a group or follows. */
LIBPMU_TEST(libpmu_starts_clocks_and_counts_together, NEEDS_NOTHING)
{
    static const char *const lists[] = {"faults,task-clock,cpu-clock", "task-clock,faults",
                                        "cpu-clock,faults"};

    for (int i = 0; i < (int)ARRAY_SIZE(lists); i++) {
        uint64_t start = clock_now_ns();
        struct pmu_counters *counters = start_counting(lists[i]);

        load_faults(100);
        load_spin_us(2000);
        check_pmu(pmu_stop(counters));

        double elapsed = (double)(clock_now_ns() - start);

        check_faults(count_of(counters, i > 0), 100);
        check_range(count_of(counters, i > 0 ? 0 : 1), 1.9e6, elapsed);
        check_range(count_of(counters, i > 0 ? 0 : 2), 1.9e6, elapsed);
        check_range(status_of(counters).running_ns, 1.9e6, elapsed);
        pmu_close(counters);
    }
}

LIBPMU_TEST(libpmu_suspensions_nest_and_keep_the_state, NEEDS_NOTHING)
{
    struct pmu_counters *counters = start_counting("minor-faults");

    check_pmu(pmu_suspend(counters) ?: pmu_suspend(counters) ?: pmu_resume(counters));
    check_pmu(pmu_start(counters));
    load_faults(100);
    check(status_of(counters).suspended, "one resume undid two suspensions");
    check_pmu(pmu_resume(counters));
    load_faults(200);
    check_pmu(pmu_suspend(counters) ?: pmu_stop(counters) ?: pmu_resume(counters));
    load_faults(400);
    check_faults(count_of(counters, 0), 200);
}

LIBPMU_TEST(libpmu_writes_all_64_bits, NEEDS_NOTHING)
{
    struct pmu_counters *counters = start_counting("minor-faults,minor-faults");
    const uint64_t written[] = {UINT64_C(0xfedcba9876543210), UINT64_MAX - 99};

    check_pmu(pmu_write(counters, written, 2));
    load_faults(300);
    check_faults(count_of(counters, 0) - written[0], 300);
    check_faults(count_of(counters, 1), 200);
}

LIBPMU_TEST(libpmu_combines_actions_in_order, NEEDS_NOTHING)
{
    struct pmu_counters *counters = start_counting("minor-faults");
    uint64_t count = 5000;

    load_faults(100);
    check_pmu(pmu_control(counters, PMU_STOP | PMU_READ | PMU_WRITE, &count, 1));
    check_faults(count, 100);
    load_faults(100);
    check_equal(count_of(counters, 0), 5000);
    check_pmu(pmu_control(counters, PMU_CLEAR | PMU_START, nullptr, 0));
    load_faults(200);
    check_pmu(pmu_control(counters, PMU_READ | PMU_CLEAR, &count, 1));
    check_faults(count, 200);
    load_faults(400);
    check_faults(count_of(counters, 0), 400);
}

static struct pmu_config *shared_config;
static pthread_barrier_t all_started;

static void *count_own_faults(void *amount)
{
    unsigned faults = *(unsigned *)amount;
    struct pmu_counters *counters = start_config(shared_config);

    check_refused(pmu_rearm(counters, (int)faults, 1), ENOENT, "no event");
    pthread_barrier_wait(&all_started);
    load_faults(faults);
    check_faults(count_of(counters, 0), faults);
    check(strtoul(strpbrk(pmu_last_error(), "123456789"), nullptr, 10) == faults,
          "another thread's error: %s", pmu_last_error());
    pmu_close(counters);
    return nullptr;
}

LIBPMU_TEST(libpmu_threads_share_a_configuration_and_nothing_else, NEEDS_NOTHING)
{
    unsigned amounts[] = {100, 200, 300, 400, 500, 600, 700, 800};
    pthread_t threads[ARRAY_SIZE(amounts)];

    shared_config = config_of("minor-faults");
    pthread_barrier_init(&all_started, nullptr, ARRAY_SIZE(threads));
    for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
        threads[i] = worker_thread(count_own_faults, &amounts[i]);
    for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
        pthread_join(threads[i], nullptr);
}

static void fault_in_three_steps(void *)
{
    load_faults(100);
    worker_pause();
    load_faults(200);
    worker_pause();
    load_faults(400);
}

SYSTEM_TEST(libpmu_controls_another_process_and_outlives_it, NEEDS_NOTHING)
{
    struct worker *worker = worker_start("other", fault_in_three_steps, nullptr);
    struct pmu_config *config = config_of("minor-faults,task-clock");
    struct pmu_counters *counters = open_config(config, worker->pid);

    check_pmu(pmu_start(counters));
    worker_step(worker);
    check_equal(count_of(counters, 0), worker->used.page_faults);
    check_pmu(pmu_control(counters, PMU_STOP | PMU_CLEAR, nullptr, 0));
    worker_step(worker);
    check_pmu(pmu_start(counters));
    worker_step(worker);
    check_faults(count_of(counters, 0), 400);
    pmu_close(counters);
    pmu_config_free(config);
}

static void meddle_after_fork(void *argument)
{
    struct pmu_counters *inherited = argument, *own = start_config(pmu_config_of(inherited));
    uint64_t count;

    check_refused(pmu_stop(inherited), ESTALE, "fork");
    check_refused(pmu_read(inherited, &count, 1), ESTALE, "fork");
    pmu_close(inherited);
    load_faults(1000);
    check_faults(count_of(own, 0), 1000);
}

LIBPMU_TEST(libpmu_keeps_a_child_from_its_parents_counters, NEEDS_NOTHING)
{
    struct pmu_counters *counters = start_counting("minor-faults");

    worker_reap(worker_fork(meddle_after_fork, counters));

    uint64_t after_fork = count_of(counters, 0);

    check_range(after_fork, 0, 100);
    load_faults(200);
    check_faults(count_of(counters, 0) - after_fork, 200);
}
