/* From snapshots to rows. */
#include <math.h>

#include "top_support.h"

#define ENDED (ROW_THREAD_EXITED | ROW_PROCESS_EXITED)

static const struct table *gather(struct rig *rig, struct query query)
{
    table_gather(&rig->table, rig->ledger, &query);
    return &rig->table;
}

static const struct row *row_named(const struct table *table, const char *name)
{
    for (size_t i = 0; i < table->rows.count; i++)
        if (strcmp(table->rows.items[i].subject->name, name) == 0)
            return &table->rows.items[i];
    fail_msg("no row is named %s", name);
    abort();
}

static uint64_t time_of(const struct table *table, const char *name)
{
    return row_named(table, name)->tally->counts[COLUMN_CPU_TIME];
}

static void check_sums(struct rig *rig, uint64_t total)
{
    for (unsigned variant = 0; variant < TOP_SCOPE_COUNT * 4; variant++) {
        const struct table *table = gather(
            rig, (struct query){.scope = variant / 4, .fold = variant & 1, .idle = variant & 2});
        uint64_t sum = 0;

        for (size_t i = 0; i < table->rows.count; i++)
            sum += table->rows.items[i].tally->counts[COLUMN_CPU_TIME];
        assert_int_equal(sum, total);
        assert_int_equal(tally_in(table->total)->counts[COLUMN_CPU_TIME], total);
    }
}

/* uthash stops growing a table whose keys share a hash, which made each search a walk. */
static void the_names_of_one_thread_are_spread_over_the_table(void **state)
{
    struct rig *rig = *state;
    char name[16];

    for (int i = 0; i < 20000; i++) {
        snprintf(name, sizeof(name), "name%d", i);
        rig_add(rig, .pid = 1, .name = name, .cgroup = "/", .counts = {1});
    }
    rig_drain(rig, true);

    const UT_hash_table *table = rig->ledger->entries->hh.tbl;

    for (unsigned bucket = 0; bucket < table->num_buckets; bucket++)
        assert_in_range(table->buckets[bucket].count, 0, 40);
    check_sums(rig, 20000);
}

/* Processes come, go, change name and move at random, in frames of several snapshots. */
static void every_scope_sums_to_what_was_fed(void **state)
{
    static const char *const names[] = {"sh", "cc", "ld", "make"};
    static const char *const cgroups[] = {"/", "/a", "/a/b", "/a/b/c", "/ab"};
    struct rig *rig = *state;
    uint64_t started_ns[40] = {}, total = 0, below_a = 0, shown = 0;
    unsigned seed = 1;

    for (int snapshot = 0; snapshot < 600; snapshot++) {
        for (int rows = rand_r(&seed) % 30; rows > 0; rows--) {
            unsigned process = (unsigned)rand_r(&seed) % 40, cgroup = (unsigned)rand_r(&seed) % 5;
            uint64_t ns = (uint64_t)rand_r(&seed);
            bool ends = rand_r(&seed) % 4 == 0;

            rig_add(rig, .pid = 1 + process, .tid = 100 * (process + 1) + (unsigned)ns % 3,
                    .name = names[rand_r(&seed) % 4], .cgroup = cgroups[cgroup], .cpu = process % 2,
                    .flags = ends ? ENDED : 0, .started_ns = started_ns[process], .counts = {ns});
            started_ns[process] = ends ? rig->snapshot.time_ns + ns % 1000000 : started_ns[process];
            total += ns;
            below_a += cgroup >= 1 && cgroup <= 3 ? ns : 0;
        }

        bool ends_frame = rand_r(&seed) % 3 == 0;

        rig_drain(rig, ends_frame);
        check_sums(rig, shown = ends_frame ? total : shown);
        if (ends_frame && below_a) {
            const struct table *tree =
                gather(rig, (struct query){.scope = BY_CGROUP, .tree = true});
            const struct subject *a = row_named(tree, "/a")->subject;

            assert_int_equal(time_of(tree, "/"), total);
            assert_int_equal(time_of(tree, "/a"), below_a);
            assert_int_equal(
                tally_in(gather(rig, (struct query){.scope = BY_THREAD, .within = a})->total)
                    ->counts[COLUMN_CPU_TIME],
                below_a);
        }
        if (ends_frame)
            total = below_a = 0;
    }
}

static void a_reused_pid_is_another_row(void **state)
{
    struct rig *rig = *state;

    rig_add(rig, .pid = 7, .name = "job", .flags = ENDED, .counts = {1});
    rig_add(rig, .pid = 7, .name = "job", .started_ns = rig->snapshot.time_ns, .counts = {2});
    rig_drain(rig, true);

    const struct table *table = gather(rig, (struct query){.scope = BY_PROCESS});

    assert_int_equal(table->rows.count, 2);
    assert_int_equal(table->rows.items[0].life, TASK_ENDED);
    assert_int_equal(table->rows.items[1].life, TASK_STARTED);
}

static void a_long_frame_stays_small_and_counts_each_process_once(void **state)
{
    struct rig *rig = *state;
    uint32_t pid = 1;

    rig->ledger->scopes = 1U << BY_COMM;
    for (int snapshot = 0; snapshot < 100; snapshot++) {
        for (int i = 0; i < 50; i++, pid++) {
            rig_add(rig, .pid = pid, .name = "make", .counts = {1});
            rig_add(rig, .pid = pid, .name = "cc", .flags = ENDED, .counts = {10});
        }
        rig_drain(rig, snapshot == 99);
        assert_in_range(HASH_COUNT(rig->ledger->entries), 100, 102);
        assert_in_range(rig->ledger->list.count, 100, 400);
    }

    const struct table *table = gather(rig, (struct query){.scope = BY_COMM});

    assert_int_equal(time_of(table, "make"), 5000);
    assert_int_equal(time_of(table, "cc"), 50000);
    assert_int_equal(row_named(table, "make")->tally->processes, 0);
    assert_int_equal(row_named(table, "cc")->tally->processes, 5000);
    assert_int_equal(rig->ledger->shown.ended, 5000);
}

static void idle_rows_are_those_that_may_run_again(void **state)
{
    struct rig *rig = *state;

    rig_add(rig, .pid = 1, .name = "sleeps", .cgroup = "/x/y", .counts = {1});
    rig_add(rig, .pid = 2, .name = "ends", .flags = ENDED, .counts = {1});
    rig_add(rig, .pid = 3, .name = "before-exec", .counts = {1});
    rig_add(rig, .pid = 3, .name = "after-exec", .counts = {1});
    rig_drain(rig, true);
    rig_drain(rig, true);
    assert_int_equal(gather(rig, (struct query){.scope = BY_PROCESS})->rows.count, 0);

    const struct table *table = gather(rig, (struct query){.scope = BY_PROCESS, .idle = true});

    assert_int_equal(table->rows.count, 2);
    assert_int_equal(time_of(table, "sleeps") + time_of(table, "after-exec"), 0);

    for (int frame = 0; frame < HISTORY_FRAMES + 3; frame++)
        rig_drain(rig, true);
    for (enum top_scope scope = 0; scope < BY_CPU; scope++)
        assert_null(rig->ledger->subjects.of[scope]);
    assert_null(rig->ledger->processes);
}

static void history_has_every_frame_and_the_gaps(void **state)
{
    struct rig *rig = *state;

    for (uint64_t frame = 1; frame <= 200; frame++) {
        if (frame % 7 < 3 || frame == 200)
            rig_add(rig, .pid = 1, .name = "job", .cgroup = "/a/b", .counts = {frame * NS_PER_MS});
        rig_drain(rig, true);
    }

    const struct subject *a =
        row_named(gather(rig, (struct query){.scope = BY_CGROUP, .tree = true}), "/a")->subject;

    for (uint64_t frame = 201 - HISTORY_FRAMES; frame < 200; frame++)
        assert_int_equal(lroundf(1000 * subject_recall(a, frame).cpus), frame % 7 < 3 ? frame : 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(every_scope_sums_to_what_was_fed),
        RIG_TEST(the_names_of_one_thread_are_spread_over_the_table),
        RIG_TEST(a_reused_pid_is_another_row),
        RIG_TEST(a_long_frame_stays_small_and_counts_each_process_once),
        RIG_TEST(idle_rows_are_those_that_may_run_again),
        RIG_TEST(history_has_every_frame_and_the_gaps),
    };

    return cmocka_run_group_tests_name("top_ledger", tests, nullptr, nullptr);
}
