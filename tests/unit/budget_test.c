#include "account/budget.h"
#include "account/periods.h"
#include "base/clock.h"
#include "support.h"

struct history {
    struct budget budget;
    uint64_t now_ns, stints;
};

/* One more second under a budget of 1%. The flush times a reading too. */
static bool exceeds_after(struct history *history, uint64_t stints, int64_t reading_ns)
{
    uint64_t timed = 1 + stints / TIMED_SWITCH_PERIOD;

    history->budget.share = 0.01;
    budget_learn_price(&history->budget, timed, (int64_t)timed * reading_ns);
    budget_judge(&history->budget, history->now_ns += NS_PER_SECOND, history->stints += stints);
    return history->budget.exceeded;
}

UNIT_TEST(the_mode_changes_at_the_budget_and_returns_at_half)
{
    struct history history = {};

    /* At 2 us a switch, 1% is 5,000 switches a second. */
    assert_false(exceeds_after(&history, 4900, 2000));
    assert_true(exceeds_after(&history, 5100, 2000));
    assert_true(exceeds_after(&history, 2600, 2000));
    assert_false(exceeds_after(&history, 2400, 2000));
    assert_false(exceeds_after(&history, 90000, 100));
}

UNIT_TEST(reads_too_dear_for_a_few_switches_are_noticed)
{
    assert_true(exceeds_after(&(struct history){}, 100, 200000));
}

UNIT_TEST(the_alarm_comes_just_after_a_second_of_budget)
{
    struct history history = {};

    exceeds_after(&history, 100, 2000);
    assert_in_range(budget_alarm(&history.budget), 100 + 5001, 100 + 6250);

    /* A storm reaches it in a moment, which must be long enough to judge by. */
    budget_judge(&history.budget, history.now_ns + NS_PER_MS, budget_alarm(&history.budget));
    assert_true(history.budget.exceeded);
}

UNIT_TEST(a_lull_between_storms_does_not_end_the_sampling)
{
    struct history history = {};

    exceeds_after(&history, 10000, 2000);
    for (int drain = 0; drain < 50; drain++) {
        budget_judge(&history.budget, history.now_ns += 100 * NS_PER_MS,
                     history.stints += drain % 3 ? 0 : 3000);
        assert_true(history.budget.exceeded);
    }
}

UNIT_TEST(samples_fit_the_budget_at_any_price)
{
    for (int64_t reading_ns = 100; reading_ns < 10000000; reading_ns *= 3) {
        struct history history = {};

        assert_true(exceeds_after(&history, 1000000, reading_ns));

        struct sampling sampling = budget_sampling(&history.budget);

        assert_in_range(sampling.fee_ns, 100 * reading_ns - 1, 100 * reading_ns + 1);
        assert_in_range(sampling.spacing_ns, 2 * sampling.fee_ns, UINT32_MAX);
    }
}

UNIT_TEST(periods_are_changing_primes_near_the_ideal)
{
    struct period_request request = {4e6, 400, 1, &(unsigned int){1}};
    uint64_t last = 0;
    int repeats = 0;

    for (int i = 0; i < 100; i++) {
        uint64_t period = periods_choose(&request);

        assert_in_range(period, 10000, 12600);
        for (uint64_t divisor = 2; divisor < period; divisor++)
            assert_int_not_equal(period % divisor, 0);
        repeats += period == last;
        last = period;
    }
    assert_in_range(repeats, 0, 4);
    request.events_per_second = 100;
    assert_int_equal(periods_choose(&request), 1);
    request.shortest = 1000;
    assert_in_range(periods_choose(&request), 1000, 1260);
}

UNIT_TEST(interrupts_stay_far_below_the_kernels_limit)
{
    for (uint32_t events = 1; events <= TASK_EVENT_LIMIT; events++) {
        assert_true(periods_interrupt_rate(events, NO_SAMPLE_LIMIT) * events <= 1600.001);
        assert_true(periods_interrupt_rate(events, NO_SAMPLE_LIMIT) <= 400);
        assert_true(periods_interrupt_rate(events, 250) <= 25);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_mode_changes_at_the_budget_and_returns_at_half),
        cmocka_unit_test(reads_too_dear_for_a_few_switches_are_noticed),
        cmocka_unit_test(the_alarm_comes_just_after_a_second_of_budget),
        cmocka_unit_test(a_lull_between_storms_does_not_end_the_sampling),
        cmocka_unit_test(samples_fit_the_budget_at_any_price),
        cmocka_unit_test(periods_are_changing_primes_near_the_ideal),
        cmocka_unit_test(interrupts_stay_far_below_the_kernels_limit),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
