/* libpmu: the callback on overflow. */
#include "support/counting.h"

struct tally {
    uint64_t calls[2], lost[2];
    uint64_t counts[8]; /* at the first calls */
    pid_t tid;
    bool had_context;
};

static void note(const struct pmu_overflow *overflow, void *argument)
{
    struct tally *tally = argument;
    uint64_t nth = tally->calls[overflow->event]++;

    if (nth < ARRAY_SIZE(tally->counts))
        tally->counts[nth] = overflow->count;
    tally->lost[overflow->event] += overflow->lost;
    tally->tid = gettid();
    tally->had_context = overflow->ucontext;
}

static void mask_overflows(int how)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, SIGURG);
    pthread_sigmask(how, &set, nullptr);
}

LIBPMU_TEST(libpmu_says_which_event_overflowed, NEEDS_NOTHING)
{
    struct tally tally = {};
    struct pmu_config *config = config_with_period("faults,minor-faults", 100, note, &tally);

    check_pmu(pmu_config_set(config, 1, PMU_PERIOD, 250));
    start_config(config);
    load_faults(1050);
    check_equal(tally.calls[0], 10);
    check_equal(tally.calls[1], 4);
    check_equal(tally.lost[0] + tally.lost[1], 0);
    check(tally.had_context, "no context");
}

/* So many that their records wrap the ring several times. */
LIBPMU_TEST(libpmu_counts_lost_overflows, NEEDS_NOTHING)
{
    struct tally tally = {};
    struct pmu_counters *counters = start_config(config_with_period("faults", 2, note, &tally));

    mask_overflows(SIG_BLOCK);

    uint64_t calls = tally.calls[0];

    load_faults(4000);
    check_pmu(pmu_stop(counters));
    mask_overflows(SIG_UNBLOCK);
    check_equal(tally.calls[0], (double)calls + 1);
    check_equal(tally.calls[0] + tally.lost[0], floor((double)count_of(counters, 0) / 2));
    check_faults(tally.lost[0], 1999);
}

static void double_the_period(const struct pmu_overflow *overflow, void *argument)
{
    struct tally *tally = argument;

    note(overflow, tally);
    load_faults(30); /* which must not be counted */
    check_pmu(pmu_rearm(overflow->counters, 0, tally->calls[0] < 3 ? 100U << tally->calls[0] : 0));
}

LIBPMU_TEST(libpmu_rearms_from_the_callback, NEEDS_NOTHING)
{
    struct tally tally = {};
    struct pmu_counters *counters =
        start_config(config_with_period("minor-faults", 100, double_the_period, &tally));
    uint64_t period;

    load_faults(2000);
    check_faults(count_of(counters, 0), 2000);
    check_equal(tally.calls[0], 3);
    check_faults(tally.counts[0], 100);
    check_faults(tally.counts[1], 300);
    check_faults(tally.counts[2], 700);

    check_pmu(pmu_rearm(counters, 0, 500));
    check_pmu(pmu_config_get(pmu_config_of(counters), 0, PMU_PERIOD, &period));
    check_equal(period, 500);
    load_faults(450);
    check_equal(tally.calls[0], 3);
    load_faults(100);
    check_equal(tally.calls[0], 4);
}

static void stop_at_once(const struct pmu_overflow *overflow, void *argument)
{
    note(overflow, argument);
    check_pmu(pmu_stop(overflow->counters));
}

LIBPMU_TEST(libpmu_stays_stopped_by_the_callback, NEEDS_NOTHING)
{
    struct tally tally = {};
    struct pmu_counters *counters =
        start_config(config_with_period("task-clock", 2 * NS_PER_MS, stop_at_once, &tally));

    wait_until((load_spin_us(5000), tally.calls[0]), "the clock never overflowed");
    load_spin_us(5000);
    check_equal(tally.calls[0], 1);
    check_range(tally.counts[0], 1.9e6, INFINITY);
    check_equal(count_of(counters, 0), (double)tally.counts[0]);
}

static void *overflow_on_own_thread(void *amount)
{
    unsigned overflows = *(unsigned *)amount;
    struct tally tally = {};
    struct pmu_counters *counters = start_config(config_with_period("faults", 100, note, &tally));

    load_faults(100 * overflows + 10);
    pmu_close(counters);
    load_faults(200);
    check_equal(tally.calls[0] + tally.lost[0], overflows);
    check_equal(tally.tid, gettid());
    return nullptr;
}

static void overflow_in_child(void *inherited)
{
    overflow_on_own_thread(AMOUNT(2));
    pmu_close(inherited);
}

LIBPMU_TEST(libpmu_overflows_stay_with_their_thread_and_process, NEEDS_NOTHING)
{
    struct tally tally = {};
    struct pmu_counters *counters = start_config(config_with_period("faults", 500, note, &tally));
    unsigned amounts[] = {3, 5, 7, 9};
    pthread_t threads[ARRAY_SIZE(amounts)];

    for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
        threads[i] = worker_thread(overflow_on_own_thread, &amounts[i]);
    for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
        pthread_join(threads[i], nullptr);
    worker_reap(worker_fork(overflow_in_child, counters));
    check_equal(tally.calls[0], 0);
    load_faults(500);
    check_equal(tally.calls[0], 1);
}

static void note_slowly(const struct pmu_overflow *overflow, void *argument)
{
    note(overflow, argument);
    usleep(2000);
}

LIBPMU_TEST(libpmu_misses_nothing_of_another_thread_during_a_callback, NEEDS_NOTHING)
{
    struct tally tally = {};
    struct worker *worker = worker_start("other", take_faults, AMOUNT(5000));
    struct pmu_counters *counters =
        open_config(config_with_period("faults", 100, note_slowly, &tally), worker->pid);
    uint64_t count;

    check_pmu(pmu_start(counters));
    worker_step(worker);
    check_faults(count_of(counters, 0), 5000);
    check_equal(tally.calls[0] + tally.lost[0], 50);
    check(tally.tid == gettid() && !tally.had_context, "the callback's place is wrong");
    check_pmu(pmu_rearm(counters, 0, 200));
    check_equal(pmu_read(counters, &count, 1), PMU_INCOMPLETE);
}

LIBPMU_TEST(libpmu_overflows_on_instructions, NEEDS_EXACT_PMU)
{
    struct tally tally = {};

    hasten_overflows();

    struct pmu_counters *counters =
        start_config(config_with_period("instructions:u", 1000000, note, &tally));

    load_instructions(8500000);
    check_close((double)count_of(counters, 0), 8500000, 0.1);
    check_equal(tally.calls[0], 8);
    check_equal(tally.lost[0], 0);
    for (int i = 0; i < 8; i++)
        check_range(tally.counts[i], (i + 1) * 1e6, (i + 1) * 1e6 + 30000);
}

static void overflow_too_often(void *)
{
    struct tally tally = {};
    uint64_t count;

    struct pmu_counters *counters =
        start_config(config_with_period("instructions:u", 100000, note, &tally));

    load_instructions(20000000);
    check_equal(pmu_read(counters, &count, 1), PMU_INCOMPLETE);
    check(status_of(counters).interrupted, "throttling went unseen");
}

SYSTEM_TEST(libpmu_marks_throttled_counts, NEEDS_EXACT_PMU)
{
    override_setting("/proc/sys/kernel/perf_event_max_sample_rate", "250");
    worker_step(worker_start("throttled", overflow_too_often, nullptr));
}
