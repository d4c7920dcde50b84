#include "base/clock.h"
#include "counter/coverage.h"
#include "support.h"

static void run_for(struct coverage *coverage, uint64_t enabled_ms, uint64_t running_ms)
{
    coverage_update(coverage,
                    (struct perf_reading){0, coverage->total.enabled_ns + enabled_ms * NS_PER_MS,
                                          coverage->total.running_ns + running_ms * NS_PER_MS});
}

UNIT_TEST(each_drain_is_scaled_by_its_own_coverage)
{
    struct coverage coverage = {0};

    run_for(&coverage, 1000, 250);
    assert_int_equal(coverage_scale(&coverage, 1000), 4000);
    assert_int_equal(coverage_scale(&coverage, UINT64_C(1) << 60), UINT64_C(1) << 62);
    run_for(&coverage, 1000, 1000);
    assert_false(coverage_is_partial(&coverage));
    assert_int_equal(coverage_scale(&coverage, 1000), 1000);
}

UNIT_TEST(a_failed_read_is_no_reading)
{
    struct coverage coverage = {0};

    run_for(&coverage, 1000, 100);
    coverage_update(&coverage, (struct perf_reading){0});
    assert_int_equal(coverage_scale(&coverage, 7), 7);
    run_for(&coverage, 1000, 500);
    assert_int_equal(coverage_scale(&coverage, 7), 14);
}

UNIT_TEST(waiting_for_a_turn_is_not_starving)
{
    struct coverage coverage = {0};

    run_for(&coverage, 100, 0);
    assert_false(coverage_is_starved(&coverage));
    run_for(&coverage, 900, 0);
    assert_true(coverage_is_starved(&coverage));
    run_for(&coverage, 1000, 1);
    assert_false(coverage_is_starved(&coverage));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_drain_is_scaled_by_its_own_coverage),
        cmocka_unit_test(a_failed_read_is_no_reading),
        cmocka_unit_test(waiting_for_a_turn_is_not_starving),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
