/* Sharing out a sampling CPU's counts, for one event. */
#include "account/estimates.h"
#include "base/cleanup.h"
#include "base/clock.h"
#include "support.h"

static struct drain {
    struct counter_plan plan;
    struct watched_cpu cpu;
    struct snapshot snapshot;
    struct estimates estimates;
} drain;

struct task {
    uint32_t pid, tid;
    char name;
    uint64_t cpu_ns, sampled_ns, sampled_count;
};

static int start(void **)
{
    drain = (struct drain){.plan.count = 1, .cpu.counters = {.plan = &drain.plan, .open = 1}};
    snapshot_init(&drain.snapshot);
    *vector_extend(&drain.snapshot.columns, 1) = (struct snapshot_column){};
    return 0;
}

static int stop(void **)
{
    estimates_destroy(&drain.estimates);
    snapshot_destroy(&drain.snapshot);
    return 0;
}

/* One second, in which the CPU counted `unsampled` between its samples. */
static void share_out(const struct task *tasks, size_t count, uint64_t unsampled)
{
    snapshot_reset(&drain.snapshot);
    drain.snapshot.time_ns += NS_PER_SECOND;
    drain.cpu.unsampled[0] = unsampled;
    drain.cpu.unexplained_ns = 0;
    for (const struct task *task = tasks; task < tasks + count; task++) {
        snapshot_add_row(&drain.snapshot,
                         &(struct snapshot_row){.thread = task->tid, .pid = task->pid},
                         (uint64_t[]){[COLUMN_CPU_TIME] = task->cpu_ns,
                                      [COLUMN_FIRST_EVENT] = task->sampled_count});
        estimates_note_row(&drain.estimates, &drain.snapshot, &drain.cpu,
                           &(struct task_record){.sampled_ns = task->sampled_ns,
                                                 .key.process_name = {{task->name}}});
    }
    estimates_share_out(&drain.estimates, &drain.snapshot);
}

static uint64_t count_of(size_t row)
{
    return snapshot_counts(&drain.snapshot, row)[COLUMN_FIRST_EVENT];
}

UNIT_TEST(unsampled_time_gets_the_rate_of_the_nearest_kin)
{
    const struct task tasks[] = {
        {1, 1, 'a', 1000, 10, 30},
        {2, 2, 'b', 1000, 100, 100}, /* sampled, at rates of 3 and 1 */
        {1, 3, 'a', 500, 0, 0},      /* a thread of the first */
        {4, 4, 'b', 200, 0, 0},      /* named like the second */
    };

    share_out(tasks, ARRAY_SIZE(tasks), 2970 + 900 + 1500 + 200);

    const struct snapshot_row *rows = drain.snapshot.rows.items;

    for (size_t i = 0; i < ARRAY_SIZE(tasks); i++) {
        assert_int_equal(count_of(i), ((uint64_t[]){3000, 1000, 1500, 200})[i]);
        assert_int_equal(rows[i].guessed, i >= 2);
        assert_int_equal(snapshot_guessed_of_process(&rows[i]), i == 3);
    }
    assert_int_equal(drain.cpu.unsampled[0], 0);
}

UNIT_TEST(what_no_sample_explains_is_not_put_on_a_bystander)
{
    const struct task tasks[] = {{1, 1, 'a', 1100, 100, 100}, {2, 2, 'b', 500, 0, 0}};

    share_out(tasks, 2, 1500);
    assert_int_equal(count_of(0), 1100);
    assert_int_equal(drain.snapshot.rows.items[1].unmeasured & 1, 1);
    assert_int_equal(drain.cpu.unsampled[0], 500);
    assert_int_equal(drain.cpu.unexplained_ns, 500);

    share_out(tasks, 1, 1000000);
    assert_int_equal(count_of(0), 1100);
}

UNIT_TEST(a_rate_serves_later_drains_for_ten_seconds)
{
    share_out(&(struct task){1, 1, 'a', 100, 100, 200}, 1, 0);
    for (int second = 1; second < 13; second++) {
        share_out(&(struct task){1, 1, 'a', 100, 0, 0}, 1, 200);
        assert_int_equal(count_of(0), second <= 10 ? 200 : 0);
    }
    assert_null(drain.estimates.rates);
}

UNIT_TEST(nothing_is_lost_or_made_up)
{
    for (unsigned seed = 1; seed <= 2000; seed++) {
        struct task tasks[20];
        unsigned state = seed;
        size_t count = (size_t)rand_r(&state) % ARRAY_SIZE(tasks);
        uint64_t unsampled = (uint64_t)rand_r(&state) << rand_r(&state) % 30 >> 20, sum = unsampled;

        for (struct task *task = tasks; task < tasks + count; task++) {
            uint32_t tid = (uint32_t)rand_r(&state) % 100;

            *task = (struct task){tid / 3,
                                  tid,
                                  (char)(tid / 9),
                                  (uint64_t)rand_r(&state) % 100000,
                                  rand_r(&state) % 4 ? 0 : (uint64_t)rand_r(&state) % 1000,
                                  0};
            sum += task->sampled_count = task->sampled_ns ? (uint64_t)rand_r(&state) % 5000 : 0;
        }
        share_out(tasks, count, unsampled);
        for (size_t row = 0; row < count; row++) {
            assert_in_range(count_of(row), tasks[row].sampled_count, sum);
            sum -= count_of(row);
        }
        assert_int_equal(sum, drain.cpu.unsampled[0]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(unsampled_time_gets_the_rate_of_the_nearest_kin, start,
                                        stop),
        cmocka_unit_test_setup_teardown(what_no_sample_explains_is_not_put_on_a_bystander, start,
                                        stop),
        cmocka_unit_test_setup_teardown(a_rate_serves_later_drains_for_ten_seconds, start, stop),
        cmocka_unit_test_setup_teardown(nothing_is_lost_or_made_up, start, stop),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
