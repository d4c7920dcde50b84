/* Made-up snapshots in, Prometheus text out. */
#include "base/clock.h"
#include "export/metrics.h"
#include "support.h"

#define COMM(name) "pmu_comm_page_faults_total{comm=\"" name "\"} "
#define ABSENT (-1)

static struct export_settings settings;
static struct snapshot snapshot;
static struct totals totals;
static char *page;

/* A process of one thread, born at `born_s`, counts this in the coming drain. */
static void count(uint32_t pid, const char *name, uint64_t born_s, uint64_t cpu_ns, uint64_t faults,
                  bool exits)
{
    struct snapshot_row row = {
        .slot = pid,
        .pid = pid,
        .tid = pid,
        .process_started_ns = born_s * NS_PER_SECOND,
        .opened_ns = snapshot.time_ns,
        .flags = exits ? ROW_THREAD_EXITED | ROW_PROCESS_EXITED : 0,
    };

    snprintf(row.process_name, sizeof(row.process_name), "%s", name);
    snapshot_add_row(
        &snapshot, &row,
        (uint64_t[COLUMN_LIMIT]){[COLUMN_CPU_TIME] = cpu_ns, [COLUMN_FAULTS] = faults});
}

/* A second passes. */
static void drain(void)
{
    snapshot.time_ns += NS_PER_SECOND;
    *vector_extend(&snapshot.cpus, 1) = (struct snapshot_cpu){.columns = UINT64_MAX};
    totals_add(&totals, &snapshot);
    snapshot_reset(&snapshot);
}

static void scrape(void)
{
    size_t size;

    free(page);

    drain();

    struct exposition written = {open_memstream(&page, &size), .written_ns = snapshot.time_ns};

    totals_publish(&totals);
    metrics_write(&written, &totals, 0);
    fclose(written.out);
    free(written.starts.items);
}

static int64_t value_of(const char *series)
{
    const char *line = strstr(page, series);

    return line ? strtoll(line + strlen(series), nullptr, 10) : ABSENT;
}

UNIT_TEST(totals_pass_64_bits_between_two_scrapes)
{
    for (int i = 0; i < 5; i++) {
        count(1, "a", 1, UINT64_C(1) << 62, UINT64_C(1) << 62, false);
        drain();
    }
    scrape();
    assert_non_null(strstr(page, COMM("a") "23058430092136939520\n"));
    assert_non_null(strstr(page, "{comm=\"a\"} 23058430092.136939520\n"));
}

UNIT_TEST(near_equals_do_not_flap)
{
    for (uint32_t second = 0; second < 200; second++) {
        count(1, "a", 1, 0, 1000, false);
        count(2, "b", 1, 0, second < 5 ? 100 : 95, false);
        count(3, "c", 1, 0, second < 5 ? 95 : 100, false);
        scrape();
        assert_int_equal(value_of(COMM("c")), ABSENT);
    }
    assert_int_equal(value_of(COMM("(other)")), 5 * 95 + 195 * 100);
}

UNIT_TEST(a_large_share_of_any_count_gets_in)
{
    settings.retain_ns = 0; /* or the newcomer would wait for b to leave so small a page */
    totals_configure(&totals, &settings);
    for (int second = 0; second < 10; second++) {
        count(1, "a", 1, 700 * NS_PER_MS, 1, false);
        count(2, "b", 1, 300 * NS_PER_MS, 1, false);
        if (second >= 5)
            count(3, "thrasher", 1, NS_PER_MS, 1000, false);
        scrape();
    }
    assert_int_equal(value_of(COMM("thrasher")), 5000);
    assert_int_equal(value_of(COMM("b")), ABSENT);
}

UNIT_TEST(on_a_page_with_no_spare_place_a_newcomer_waits_for_one_to_leave)
{
    for (int second = 0; second < 70; second++) {
        count(1, "a", 1, 0, 700, false);
        count(2, "b", 1, 0, 1, false);
        if (second >= 5)
            count(3, "c", 1, 0, 1000, false);
        scrape();
        assert_int_equal(value_of(COMM("b")), second < 64 ? MIN(second + 1, 5) : ABSENT);
        assert_int_equal(value_of(COMM("c")), second < 64 ? ABSENT : 1000 * (second - 63));
    }
}

UNIT_TEST(a_series_that_is_leaving_stays_if_it_gets_busy)
{
    for (int second = 0; second < 10; second++) {
        count(1, "a", 1, 0, 700, false);
        count(2, "b", 1, 0, second < 7 ? 1 : 100000, false);
        if (second >= 5)
            count(3, "c", 1, 0, 1000, false);
        scrape();
    }
    assert_int_equal(value_of(COMM("b")), 5 + 3 * 100000);
}

UNIT_TEST(what_is_gone_stays_for_a_time_and_then_continues)
{
    count(1, "a", 1, 0, 7, true);
    for (int second = 0; second < 59; second++) {
        scrape();
        assert_int_equal(value_of(COMM("a")), 7);
    }
    for (int second = 0; second < 3; second++)
        scrape();
    assert_int_equal(value_of(COMM("a")), ABSENT);
    assert_int_equal(value_of(COMM("(other)")), 0);
    count(2, "a", 1, 0, 3, true);
    scrape();
    assert_int_equal(value_of(COMM("a")), 10);
}

UNIT_TEST(two_second_backends_get_no_process_series)
{
    for (uint32_t second = 0; second < 22; second++) {
        uint64_t now_s = snapshot.time_ns / NS_PER_SECOND;

        for (uint32_t i = 0; i < 100; i++) {
            if (second < 20)
                count(1000 + 100 * second + i, "backend", now_s, 0, 1, false);
            if (second >= 2)
                count(1000 + 100 * (second - 2) + i, "backend", now_s - 2, 0, 1, true);
        }
        scrape();
        assert_null(strstr(page, "pmu_process_"));
    }
    assert_int_equal(value_of(COMM("backend")), 4000);
    assert_int_equal(HASH_COUNT(totals.scopes[SCOPE_PROCESS].by_key), 0);
}

/* Whatever comes and goes: the rises add up to what was counted, and no series gains what it
 * missed. */
UNIT_TEST(random_names_keep_the_promises)
{
    constexpr int NAMES = 12;
    int64_t last[NAMES + 1] = {};
    unsigned int seed = 1;

    for (uint32_t second = 0; second < 2000; second++) {
        int64_t counted[NAMES + 1] = {}, risen = 0;
        char text[64];

        for (uint32_t row = 0; row < 3; row++) {
            int name = rand_r(&seed) % NAMES, faults = 1 << rand_r(&seed) % 16;

            snprintf(text, sizeof(text), "%d", name);
            count(3 * second + row + 1, text, 1, 0, (uint64_t)faults, rand_r(&seed) % 200);
            counted[name] += faults;
            counted[NAMES] += faults;
        }
        scrape();
        for (int name = 0; name <= NAMES; name++) {
            snprintf(text, sizeof(text), COMM("%d"), name);

            int64_t value = value_of(name < NAMES ? text : COMM("(other)"));

            if (value == ABSENT)
                continue;
            assert_in_range(value, last[name], last[name] + counted[name]);
            risen += value - last[name];
            last[name] = value;
        }
        assert_int_equal(risen, counted[NAMES]);
    }
}

UNIT_TEST(uncore_counts_add_up_and_gauges_do_not)
{
    *vector_extend(&snapshot.events, 1) =
        (struct snapshot_event){"energy_joules", "e", "power", NO_COLUMN, .up = true};
    *vector_extend(&snapshot.events, 1) =
        (struct snapshot_event){"heat", "h", "msr", NO_COLUMN, .up = true, .gauge = true};
    for (int second = 0; second < 3; second++) {
        *vector_extend(&snapshot.uncore, 1) = (struct snapshot_uncore){0, 0, "power", 1.5};
        *vector_extend(&snapshot.uncore, 1) = (struct snapshot_uncore){0, 1, "power", 2};
        *vector_extend(&snapshot.uncore, 1) = (struct snapshot_uncore){1, 0, "msr", 50 - second};
        scrape();
    }
    assert_non_null(strstr(page, "# TYPE pmu_uncore_energy_joules_total counter\n"
                                 "pmu_uncore_energy_joules_total{pmu=\"power\",socket=\"0\"} 4.5\n"
                                 "pmu_uncore_energy_joules_total{pmu=\"power\",socket=\"1\"} 6\n"));
    assert_non_null(strstr(page, "# TYPE pmu_uncore_heat gauge\n"
                                 "pmu_uncore_heat{pmu=\"msr\",socket=\"0\"} 48\n"));
}

static int set_up(void **)
{
    settings = (struct export_settings){
        .max_series = {[SCOPE_PROCESS] = 200, [SCOPE_COMM] = 2},
        .max_new_series = 1000000,
        .min_age_ns = 10 * NS_PER_SECOND,
        .retain_ns = 60 * NS_PER_SECOND,
    };
    snapshot_init(&snapshot);
    snapshot.time_ns = 1000 * NS_PER_SECOND;
    totals_init(&totals, &settings, snapshot.columns.count);
    return 0;
}

static int tear_down(void **)
{
    totals_destroy(&totals);
    snapshot_destroy(&snapshot);
    free(TAKE_PTR(page));
    return 0;
}

#define EXPORT_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXPORT_TEST(totals_pass_64_bits_between_two_scrapes),
        EXPORT_TEST(near_equals_do_not_flap),
        EXPORT_TEST(a_large_share_of_any_count_gets_in),
        EXPORT_TEST(on_a_page_with_no_spare_place_a_newcomer_waits_for_one_to_leave),
        EXPORT_TEST(a_series_that_is_leaving_stays_if_it_gets_busy),
        EXPORT_TEST(what_is_gone_stays_for_a_time_and_then_continues),
        EXPORT_TEST(two_second_backends_get_no_process_series),
        EXPORT_TEST(random_names_keep_the_promises),
        EXPORT_TEST(uncore_counts_add_up_and_gauges_do_not),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
