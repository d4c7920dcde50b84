#include "account/budget.h"
#include "base/clock.h"
#include "support.h"

struct history {
    struct budget budget;
    uint64_t now_ns, switches;
    struct switch_timing timing;
};

/* One more second under a budget of 1%. Reads cost nothing once they are no longer made. */
static bool exceeds_after(struct history *history, uint64_t switches, int64_t read_ns)
{
    uint64_t samples = switches / TIMED_SWITCH_PERIOD;

    history->timing.samples += samples;
    history->timing.read_ns += history->budget.exceeded ? 0 : (int64_t)samples * read_ns;
    budget_judge(&history->budget, 0.01, history->now_ns += NS_PER_SECOND,
                 history->switches += switches, &history->timing);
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
    struct history history = {};
    bool exceeded = false;

    for (int second = 0; second < 3; second++)
        exceeded = exceeds_after(&history, 600, 50000);
    assert_true(exceeded);
}

UNIT_TEST(periods_are_changing_primes_near_the_ideal)
{
    struct period_request request = {4e6, 400, 1, &(unsigned int){1}};
    uint64_t last = 0;
    int repeats = 0;

    for (int i = 0; i < 100; i++) {
        uint64_t period = budget_choose_period(&request);

        assert_in_range(period, 10000, 12600);
        for (uint64_t divisor = 2; divisor < period; divisor++)
            assert_int_not_equal(period % divisor, 0);
        repeats += period == last;
        last = period;
    }
    assert_in_range(repeats, 0, 4);
    request.events_per_second = 100;
    assert_int_equal(budget_choose_period(&request), 1);
    request.shortest = 1000;
    assert_in_range(budget_choose_period(&request), 1000, 1260);
}

UNIT_TEST(interrupts_stay_far_below_the_kernels_limit)
{
    for (uint32_t events = 1; events <= TASK_EVENT_LIMIT; events++) {
        assert_true(budget_interrupt_rate(events, NO_SAMPLE_LIMIT) * events <= 1600.001);
        assert_true(budget_interrupt_rate(events, NO_SAMPLE_LIMIT) <= 400);
        assert_true(budget_interrupt_rate(events, 250) <= 25);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_mode_changes_at_the_budget_and_returns_at_half),
        cmocka_unit_test(reads_too_dear_for_a_few_switches_are_noticed),
        cmocka_unit_test(periods_are_changing_primes_near_the_ideal),
        cmocka_unit_test(interrupts_stay_far_below_the_kernels_limit),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
