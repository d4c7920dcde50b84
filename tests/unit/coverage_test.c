#include "base/clock.h"
#include "counter/coverage.h"
#include "counter/silence.h"
#include "support.h"

static void run_for(struct coverage *coverage, uint64_t enabled_ms, uint64_t running_ms)
{
    coverage_update(coverage,
                    (struct perf_reading){0, coverage->total.enabled_ns + enabled_ms * NS_PER_MS,
                                          coverage->total.running_ns + running_ms * NS_PER_MS});
}

UNIT_TEST(each_drain_is_scaled_by_its_own_coverage)
{
    struct coverage coverage = {};

    run_for(&coverage, 1000, 250);
    assert_int_equal(coverage_scale(&coverage, 1000), 4000);
    assert_int_equal(coverage_scale(&coverage, UINT64_C(1) << 60), UINT64_C(1) << 62);
    run_for(&coverage, 1000, 1000);
    assert_false(coverage_is_partial(&coverage));
    assert_int_equal(coverage_scale(&coverage, 1000), 1000);
}

UNIT_TEST(a_failed_read_is_no_reading)
{
    struct coverage coverage = {};

    run_for(&coverage, 1000, 100);
    coverage_update(&coverage, (struct perf_reading){});
    assert_int_equal(coverage_scale(&coverage, 7), 7);
    run_for(&coverage, 1000, 500);
    assert_int_equal(coverage_scale(&coverage, 7), 14);
}

UNIT_TEST(waiting_for_a_turn_is_not_starving)
{
    struct coverage coverage = {};

    run_for(&coverage, 100, 0);
    assert_false(coverage_is_starved(&coverage));
    run_for(&coverage, 900, 0);
    assert_true(coverage_is_starved(&coverage));
    run_for(&coverage, 1000, 1);
    assert_false(coverage_is_starved(&coverage));
}

UNIT_TEST(a_step_back_is_no_count_but_a_kilowatt_is)
{
    const uint64_t second_ns = 1000000000, kilojoule = UINT64_C(1000) << 32;
    struct coverage coverage = {};

    coverage_update(&coverage, (struct perf_reading){kilojoule, second_ns, second_ns});
    assert_int_equal(coverage.recent.count, kilojoule);
    coverage_update(&coverage, (struct perf_reading){kilojoule + (UINT64_C(1) << 48) - 5,
                                                     2 * second_ns, 2 * second_ns});
    assert_true(coverage.jumped);
    assert_int_equal(coverage.recent.count, 0);
    coverage_update(&coverage,
                    (struct perf_reading){coverage.total.count + 7, 3 * second_ns, 3 * second_ns});
    assert_false(coverage.jumped);
    assert_int_equal(coverage.recent.count, 7);
}

UNIT_TEST(only_a_common_event_falls_silent_again)
{
    struct event_encoding generic = {.type = PERF_TYPE_HARDWARE}, raw = {.type = PERF_TYPE_RAW};
    const struct event common = {.encodings = &generic}, rare = {.encodings = &raw};
    const uint64_t minute_ns = UINT64_C(60000000000);
    struct silence silence = {};

    assert_true(silence_judge(&silence, &rare, false, 0));
    assert_false(silence_judge(&silence, &rare, true, 0));
    assert_false(silence_judge(&silence, &rare, false, minute_ns));
    assert_false(silence_judge(&silence, &common, true, minute_ns));
    assert_false(silence_judge(&silence, &common, false, 0));
    assert_true(silence_judge(&silence, &common, false, minute_ns));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_drain_is_scaled_by_its_own_coverage),
        cmocka_unit_test(a_failed_read_is_no_reading),
        cmocka_unit_test(waiting_for_a_turn_is_not_starving),
        cmocka_unit_test(a_step_back_is_no_count_but_a_kilowatt_is),
        cmocka_unit_test(only_a_common_event_falls_silent_again),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
