/* libpmu on a PMU: exact counts, the counter instruction, and sharing the counters. */
#include <fnmatch.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "support/counting.h"

constexpr int LOOP = 1000000;

static void count_a_loop(void *direct)
{
    struct pmu_counters *counters = start_counting("instructions:u,cycles:u");
    uint64_t before[2], after[2];

    check_equal(status_of(counters).direct, *(bool *)direct);
    pmu_read(counters, before, 2);
    load_instructions(LOOP);
    check_pmu(pmu_read(counters, after, 2));
    check_close((double)(after[0] - before[0]), LOOP, 0.02);
    check_close((double)(after[1] - before[1]), guest()->cycles_per_instruction * LOOP, 0.02);

    check_pmu(pmu_control(counters, PMU_STOP, nullptr, 0));
    pmu_control(counters, PMU_CLEAR | PMU_START, nullptr, 0);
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
    return nullptr;
}

static void read_between_switches(void *)
{
    struct pmu_counters *counters = start_counting("instructions:u");

    for (int i = 1; i <= 20; i++) {
        load_instructions(LOOP);
        /* The second brings the kernel's own count up to date, behind the page's back. */
        if (i % 2)
            sleep_ms(1);
        else
            check(status_of(counters).direct, "reads are not direct");
        check_range(count_of(counters, 0), i * LOOP, i * (LOOP + 1000));
    }
    pthread_join(worker_thread(read_from_another_thread, counters), nullptr);
    worker_pause();
    check(!status_of(counters).direct, "reads stayed direct");
    check_range(count_of(counters, 0), 20 * LOOP, 20.1 * LOOP);
}

SYSTEM_TEST(libpmu_direct_reads_survive_switches_and_withdrawal, NEEDS_EXACT_PMU)
{
    struct worker *worker = worker_start("reader", read_between_switches, nullptr);

    allow_direct_reads(true);
    worker_step(worker);
    /* x86 leaves the page as it was, so that the next rdpmc faults; docs/libpmu.md warns of it. */
    if (!(guest()->offers & NEEDS_ARM))
        return;
    allow_direct_reads(false);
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

static void fill_the_pmu(void *)
{
    int general = guest()->general_counters;
    struct pmu_config *config = config_of(instruction_events(general));
    struct pmu_counters *counters;
    struct pmu_layout layouts[2], *layout = layouts;
    int count = pmu_query(layouts, 2);

    check_equal(count, guest()->offers & NEEDS_HYBRID ? 2 : 1);
    layout += count - 1; /* cpu_core follows cpu_atom */
    check(fnmatch(guest()->pmu, layout->name, 0) == 0, "the PMU is %s", layout->name);
    check_equal(layout->programmable_count, general);
    check_equal(layout->programmable_width, guest()->counter_bits);
    check_equal(layout->fixed_count, guest()->fixed_counters);
    check_equal(layout->free_count, general + guest()->fixed_counters);
    check_equal(layout->interrupts, 1);

    if (guest()->fixed_counters)
        check_equal(pmu_config_add(config, "cycles"), general);
    counters = start_config(config);
    load_instructions(LOOP);
    check_range(count_of(counters, general - 1), LOOP, 1.1 * LOOP);

    int fitting = pmu_config_add(config, guest()->raw_instructions);

    check_refused(pmu_open(&counters, config, 0), ENOSPC, format("beside the %d events", fitting));
}

SYSTEM_TEST(libpmu_knows_the_layout_and_what_fits, NEEDS_EXACT_PMU)
{
    guest_stop_watchdog();
    worker_step(worker_start("filler", fill_the_pmu, nullptr));
}

/* Another program's counter of instructions, on the whole CPU. */
static int open_rival(bool pinned, bool exclusive)
{
    struct perf_event_attr attr = {
        .size = sizeof(attr),
        .type = PERF_TYPE_RAW,
        .config = strtoull(guest()->raw_instructions + 1, nullptr, 16),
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

static void lose_the_pmu_for_a_time(void *)
{
    struct pmu_counters *counters = start_counting(instruction_events(guest()->general_counters));
    uint64_t counts[PMU_EVENT_LIMIT];

    load_instructions(LOOP);

    int rival = open_rival(true, false);

    load_instructions(3 * LOOP);
    check_equal(pmu_read(counters, counts, PMU_EVENT_LIMIT), PMU_INCOMPLETE);
    check_contains(pmu_last_error(), "too low");
    close(rival);
    sleep_ms(1);
    check_equal(pmu_read(counters, counts, PMU_EVENT_LIMIT), PMU_INCOMPLETE);
    check_close((double)counts[0], LOOP, 1);

    struct pmu_status status = status_of(counters);

    check_range((double)status.running_ns / (double)status.enabled_ns, 0.2, 0.3);
    check(status.direct, "reads are not direct");
    check_pmu(pmu_clear(counters));
    load_instructions(LOOP);
    counts[0] = count_of(counters, 0);
    /* Clearing and reading take more instructions with more than six events. */
    check_range(counts[0], LOOP, LOOP + 1000 * fmax(1, guest()->general_counters / 6.0));
}

SYSTEM_TEST(libpmu_marks_counts_that_missed_the_pmu, NEEDS_EXACT_PMU)
{
    guest_stop_watchdog();
    allow_direct_reads(true);
    worker_step(worker_start("loser", lose_the_pmu_for_a_time, nullptr));
}

static void claim_the_pmu(void *)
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

SYSTEM_TEST(libpmu_claims_the_pmu_exclusively, NEEDS_EXACT_PMU)
{
    guest_stop_watchdog();
    worker_step(worker_start("claimant", claim_the_pmu, nullptr));
}
