#include "account/threads.h"
#include "support.h"

static struct threads threads;
static struct snapshot snapshot;

/* A stint of one thread, during which its lifetime faults rose from `first` to `last`. */
static struct task_record stint(uint64_t first, uint64_t last, uint32_t flags)
{
    return (struct task_record){
        .flags = flags,
        .key.task = 1,
        .tid = (uint32_t)getpid(),
        .opened_ns = first + 1,
        .first.of[LIFE_FAULTS] = first,
        .last.of[LIFE_FAULTS] = last,
        .charged.of[LIFE_FAULTS] = last - first,
    };
}

/* Drains one or two records, and returns the faults reported for each. */
static const uint64_t *drain(bool incomplete, const struct task_record *records, size_t count)
{
    static uint64_t reported[2];
    struct thread *noted[2];

    snapshot_reset(&snapshot);
    threads_begin_drain(&threads, incomplete);
    for (size_t i = 0; i < count; i++)
        noted[i] = threads_note(&threads, &records[i]);
    for (size_t i = 0; i < count; i++)
        reported[i] = thread_settle(&threads, noted[i], &records[i]).of[LIFE_FAULTS];
    threads_end_drain(&threads, &snapshot);
    return reported;
}

#define RECORDS(...)                                                                               \
    (const struct task_record[]){__VA_ARGS__},                                                     \
        ARRAY_SIZE(((const struct task_record[]){__VA_ARGS__}))

UNIT_TEST(a_gap_is_filled_but_the_past_is_not_counted)
{
    assert_int_equal(drain(false, RECORDS(stint(1000, 1010, 0)))[0], 10);
    assert_int_equal(drain(false, RECORDS(stint(1015, 1020, 0)))[0], 10);
}

UNIT_TEST(a_gap_goes_to_the_stint_that_began_unseen)
{
    drain(false, RECORDS(stint(0, 10, 0)));

    const uint64_t *reported =
        drain(false, RECORDS(stint(10, 20, 0), stint(50, 55, RECORD_RECOVERED)));

    assert_int_equal(reported[0], 10);
    assert_int_equal(reported[1], 35);
}

static struct task_record timed(struct task_record record)
{
    record.first.of[LIFE_CPU_NS] = record.first.of[LIFE_FAULTS];
    record.last.of[LIFE_CPU_NS] = record.last.of[LIFE_FAULTS];
    record.charged.of[LIFE_CPU_NS] = record.charged.of[LIFE_FAULTS];
    return record;
}

UNIT_TEST(beside_unwatched_cpus_only_a_late_record_fills_a_gap_with_cpu_time)
{
    threads.may_run_unwatched = true;
    drain(false, RECORDS(timed(stint(0, 10, 0))));
    assert_int_equal(drain(false, RECORDS(timed(stint(1000, 1010, 0))))[0], 10);
    assert_int_equal(drain(false, RECORDS(timed(stint(970, 1000, 0))))[0], 30);
}

/* Drains one record in which the lifetime wait rose from `first` to `last`, at a CPU time. */
static uint64_t drain_wait(uint64_t cpu_ns, uint64_t first, uint64_t last, uint32_t flags)
{
    struct task_record record = stint(0, 0, flags);

    record.first.of[LIFE_CPU_NS] = record.last.of[LIFE_CPU_NS] = cpu_ns;
    record.first.of[LIFE_WAIT_NS] = first;
    record.last.of[LIFE_WAIT_NS] = last;
    record.charged.of[LIFE_WAIT_NS] = last - first;
    threads_begin_drain(&threads, false);
    return thread_settle(&threads, threads_note(&threads, &record), &record).of[LIFE_WAIT_NS];
}

UNIT_TEST(a_wait_is_given_out_once_even_after_time_on_an_unwatched_cpu)
{
    threads.may_run_unwatched = true;
    assert_int_equal(drain_wait(0, 0, 5, 0), 5);
    for (uint64_t so_far = 10; so_far <= 40; so_far += 10)
        assert_int_equal(drain_wait(500, 1000, 1000 + so_far, RECORD_WAITING), 10);
    assert_int_equal(drain_wait(500, 1000, 1043, 0), 3);
}

UNIT_TEST(a_record_that_comes_late_is_not_counted_twice)
{
    assert_int_equal(drain(false, RECORDS(stint(0, 10, 0), stint(20, 30, 0)))[0], 20);
    assert_int_equal(drain(false, RECORDS(stint(10, 20, 0)))[0], 0);
}

UNIT_TEST(the_first_record_may_come_late)
{
    assert_int_equal(drain(false, RECORDS(stint(20, 30, 0)))[0], 10);
    assert_int_equal(drain(false, RECORDS(stint(5, 20, 0)))[0], 15);
}

UNIT_TEST(a_gap_that_was_counted_as_unknown_is_not_filled)
{
    drain(false, RECORDS(stint(0, 10, 0)));
    drain(true, nullptr, 0);
    drain(false, nullptr, 0);
    assert_int_equal(drain(false, RECORDS(stint(50, 55, 0)))[0], 5);
    assert_int_equal(drain(false, RECORDS(stint(57, 60, 0)))[0], 5);
}

UNIT_TEST(a_thread_whose_exit_was_lost_is_forgotten)
{
    struct task_record gone = stint(0, 1, 0);
    size_t departed = 0;

    gone.key.task = 2;
    gone.tid = 1 << 22; /* past the highest that there can be */
    drain(false, RECORDS(gone, stint(0, 1, 0)));
    for (int i = 0; i < 1000; i++) {
        drain(false, nullptr, 0);
        departed += snapshot.departed.count;
    }
    assert_int_equal(departed, 1);
    assert_int_equal(drain(false, RECORDS(stint(3, 4, 0)))[0], 3);
}

/* Both have one tid, as after an exit that was lost, or in another pid namespace. */
UNIT_TEST(a_slot_is_one_threads_until_it_departs)
{
    struct task_record first = stint(0, 1, 0), second = stint(0, 7, 0), third = stint(0, 9, 0);

    first.exited_ns = 2;
    second.key.task = 2;
    third.key.task = 3;
    assert_int_equal(drain(false, RECORDS(first, second))[1], 7);

    uint32_t freed = threads.by_identity->slot;

    assert_int_not_equal(freed, ((struct thread *)threads.by_identity->hh.next)->slot);
    drain(false, nullptr, 0);
    assert_int_equal(snapshot.departed.count, 1);
    assert_int_equal(snapshot.departed.items[0], freed);
    assert_int_equal(drain(false, RECORDS(third))[0], 9);
    assert_int_equal(((struct thread *)threads.by_identity->hh.next)->slot, freed);
}

static int set_up(void **)
{
    snapshot_init(&snapshot);
    return 0;
}

static int tear_down(void **)
{
    threads_destroy(&threads);
    snapshot_destroy(&snapshot);
    return 0;
}

#define THREAD_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        THREAD_TEST(a_gap_is_filled_but_the_past_is_not_counted),
        THREAD_TEST(a_gap_goes_to_the_stint_that_began_unseen),
        THREAD_TEST(beside_unwatched_cpus_only_a_late_record_fills_a_gap_with_cpu_time),
        THREAD_TEST(a_record_that_comes_late_is_not_counted_twice),
        THREAD_TEST(a_wait_is_given_out_once_even_after_time_on_an_unwatched_cpu),
        THREAD_TEST(the_first_record_may_come_late),
        THREAD_TEST(a_gap_that_was_counted_as_unknown_is_not_filled),
        THREAD_TEST(a_thread_whose_exit_was_lost_is_forgotten),
        THREAD_TEST(a_slot_is_one_threads_until_it_departs),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
