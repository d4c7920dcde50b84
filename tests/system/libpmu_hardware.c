/* libpmu on a PMU: exact counts, the counter instruction, and sharing the counters. */
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "support/counting.h"

enum {
    LOOP = 1000000
};

static void count_a_loop(void *direct)
{
    struct pmu_counters *counters = start_counting("instructions:u,cycles:u");
    uint64_t before[2], after[2];

    check_equal(status_of(counters).direct, *(bool *)direct);
    pmu_read(counters, before, 2);
    load_instructions(LOOP);
    check_pmu(pmu_read(counters, after, 2));
    check_close((double)(after[0] - before[0]), LOOP, 0.02);
    check_close((double)(after[1] - before[1]), 2 * LOOP, 0.02);

    check_pmu(pmu_control(counters, PMU_STOP, NULL, 0));
    pmu_control(counters, PMU_CLEAR | PMU_START, NULL, 0);
    load_instructions(LOOP);
    check_pmu(pmu_control(counters, PMU_STOP | PMU_READ, after, 2));
    check_close((double)after[0], LOOP, 0.02);
}

SYSTEM_TEST(libpmu_counts_a_loop_by_system_call, NEEDS_EXACT_PMU)
{
    allow_direct_reads(false);
    worker_step(worker_start("loop", count_a_loop, &(bool){false}));
}

SYSTEM_TEST(libpmu_counts_a_loop_by_the_counter_instruction, NEEDS_EXACT_PMU)
{
    allow_direct_reads(true);
    worker_step(worker_start("loop", count_a_loop, &(bool){true}));
}

static void *read_from_another_thread(void *counters)
{
    load_instructions(LOOP);
    check(!status_of(counters).direct, "a thread would read another's registers");
    check_range(count_of(counters, 0), 20 * LOOP, 20.1 * LOOP);
    return NULL;
}

static void read_between_switches(void *unused)
{
    struct pmu_counters *counters = start_counting("instructions:u");

    (void)unused;
    for (int i = 1; i <= 20; i++) {
        load_instructions(LOOP);
        /* The second brings the kernel's own count up to date, behind the page's back. */
        if (i % 2)
            sleep_ms(1);
        else
            check(status_of(counters).direct, "reads are not direct");
        check_range(count_of(counters, 0), i * LOOP, i * (LOOP + 1000));
    }
    pthread_join(worker_thread(read_from_another_thread, counters), NULL);
    worker_pause();
    check(!status_of(counters).direct, "reads stayed direct");
    check_range(count_of(counters, 0), 20 * LOOP, 20.1 * LOOP);
}

SYSTEM_TEST(libpmu_direct_reads_survive_switches_and_withdrawal, NEEDS_EXACT_PMU)
{
    struct worker *worker = worker_start("reader", read_between_switches, NULL);

    allow_direct_reads(true);
    worker_step(worker);
    write_text("/proc/sys/kernel/perf_user_access", "0");
    worker_step(worker);
}

LIBPMU_TEST(libpmu_counts_hardware_beside_software, NEEDS_EXACT_PMU)
{
    struct pmu_counters *counters = start_counting("page-faults,instructions:u,instructions:k");

    load_instructions(LOOP);
    load_faults(100);
    check_pmu(pmu_stop(counters));
    check_faults(count_of(counters, 0), 100);
    check_range(count_of(counters, 1), LOOP, LOOP + 2000);
    check_range(count_of(counters, 2), 100 * 500, LOOP);
}

/* A Cortex-A57 has six 32-bit counters, and one of 64 bits for cycles. */
LIBPMU_TEST(libpmu_knows_the_layout_and_what_fits, NEEDS_EXACT_PMU)
{
    struct pmu_config *config = config_of("r08,r08,r08,r08,r08,r08,cycles");
    struct pmu_counters *counters;
    struct pmu_layout layout;

    check_equal(pmu_query(&layout, 1), 1);
    check_contains(layout.name, "armv8");
    check_equal(layout.programmable_count, 6);
    check_equal(layout.programmable_width, 32);
    check_equal(layout.fixed_count, 1);
    check_equal(layout.free_count, 7);
    check_equal(layout.interrupts, 1);

    counters = start_config(config);
    load_instructions(LOOP);
    check_range(count_of(counters, 5), LOOP, 1.1 * LOOP);
    check_equal(pmu_config_add(config, "r08"), 7);
    check_refused(pmu_open(&counters, config, 0), ENOSPC, "beside the 7 events");
}

/* Another program's counter of instructions, on the whole CPU. */
static int open_rival(bool pinned, bool exclusive)
{
    struct perf_event_attr attr = {
        .size = sizeof(attr),
        .config = PERF_COUNT_HW_INSTRUCTIONS,
        .pinned = pinned,
        .exclusive = exclusive,
    };

    return check_call((int)syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0));
}

static double rival_count(int rival)
{
    uint64_t count;

    check_call(read(rival, &count, sizeof(count)));
    return (double)count;
}

static void lose_the_pmu_for_a_time(void *unused)
{
    struct pmu_counters *counters = start_counting("r08:u,r08:u,r08:u,r08:u,r08:u,r08:u");
    uint64_t counts[6];

    (void)unused;
    load_instructions(LOOP);

    int rival = open_rival(true, false);

    load_instructions(3 * LOOP);
    check_equal(pmu_read(counters, counts, 6), PMU_INCOMPLETE);
    check_contains(pmu_last_error(), "too low");
    close(rival);
    sleep_ms(1);
    check_equal(pmu_read(counters, counts, 6), PMU_INCOMPLETE);
    check_close((double)counts[0], LOOP, 1);

    struct pmu_status status = status_of(counters);

    check_range((double)status.running_ns / (double)status.enabled_ns, 0.2, 0.3);
    check(status.direct, "reads are not direct");
    check_pmu(pmu_clear(counters));
    load_instructions(LOOP);
    check_close((double)count_of(counters, 0), LOOP, 0.1);
}

SYSTEM_TEST(libpmu_marks_counts_that_missed_the_pmu, NEEDS_EXACT_PMU)
{
    allow_direct_reads(true);
    worker_step(worker_start("loser", lose_the_pmu_for_a_time, NULL));
}

LIBPMU_TEST(libpmu_claims_the_pmu_exclusively, NEEDS_EXACT_PMU)
{
    struct pmu_config *config = config_of("instructions:u");
    int rival = open_rival(false, false);

    check_pmu(pmu_config_set(config, PMU_ALL, PMU_EXCLUSIVE, 1));

    struct pmu_counters *counters = start_config(config);
    double before = rival_count(rival);

    load_instructions(10 * LOOP);
    check_equal(rival_count(rival), before);
    check_pmu(pmu_stop(counters));
    check_close((double)count_of(counters, 0), 10 * LOOP, 0.1);
    load_instructions(10 * LOOP);
    check_range(rival_count(rival) - before, LOOP, 11 * LOOP);

    close(rival);
    rival = open_rival(true, true);
    check_refused(pmu_start(counters), EBUSY, "exclusively");
    close(rival);
    check_pmu(pmu_start(counters));
    check(status_of(counters).interrupted, "the lost claim is forgotten");
    check_pmu(pmu_clear(counters));
    load_instructions(LOOP);
    check_close((double)count_of(counters, 0), LOOP, 0.1);
}
