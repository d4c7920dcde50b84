#include "event/ratio.h"
#include "event_support.h"

static double value_of(const struct ratio *ratio, const double *counts)
{
    return ratio->factor * counts[ratio->numerator] / counts[ratio->denominator];
}

static void ratios_follow_from_the_counts_present(void **)
{
    static const char *const names[] = {"cpu_seconds", "cache_misses", "instructions", "cycles",
                                        "cache_references"};
    static const double counts[] = {2, 3e6, 1.5e9, 6e9, 12e6};
    static const struct {
        const char *name;
        double value;
        bool share;
    } expected[] = {{"ipc", 0.25, false},
                    {"ghz", 3, false},
                    {"cache_miss_share", 0.25, true},
                    {"cache_mpki", 2, false}};
    struct ratio ratios[RATIO_LIMIT];

    assert_int_equal(ratios_find(names, ARRAY_SIZE(names), ratios), ARRAY_SIZE(expected));
    for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
        assert_string_equal(ratios[i].name, expected[i].name);
        assert_float_equal(value_of(&ratios[i], counts), expected[i].value, 1e-6);
        assert_int_equal(ratios[i].share, expected[i].share);
    }
}

static void both_counts_must_cover_the_same_level(void **)
{
    static const char *const names[] = {"cpu_seconds", "cycles_user", "instructions_kernel",
                                        "branch_misses", "instructions_user"};
    struct ratio ratios[RATIO_LIMIT];

    assert_int_equal(ratios_find(names, 4, ratios), 0);
    assert_int_equal(ratios_find(names, 5, ratios), 1);
    assert_string_equal(ratios[0].name, "ipc_user");
    assert_string_equal(ratios[0].heading, "IPC:u");
    assert_int_equal(ratios[0].numerator, 4);
    assert_int_equal(ratios[0].denominator, 1);
}

static size_t count_ratios(const char *events)
{
    const struct event_list *list = parse_events("intel-server", events);
    const char *names[EVENT_LIST_LIMIT] = {};
    struct ratio ratios[RATIO_LIMIT];

    for (size_t i = 0; i < list->count; i++)
        names[i] = list->items[i].name;
    return ratios_find(names, list->count, ratios);
}

static void presets_yield_their_ratios(void **)
{
    assert_int_equal(count_ratios("@default"), 2);
    assert_int_equal(count_ratios("@cache"), 6);
    assert_int_equal(count_ratios("@branch"), 2);
    assert_int_equal(count_ratios("@tlb"), 3);
    assert_int_equal(count_ratios("@stalls"), 3);
    assert_int_equal(count_ratios("instructions,L1-icache-loads,L1-icache-load-misses"), 2);
    assert_int_equal(count_ratios("@cache,@cache:u,@cache:k,@tlb,@tlb:u,@tlb:k,@stalls,@stalls:u"),
                     RATIO_LIMIT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ratios_follow_from_the_counts_present),
        cmocka_unit_test(both_counts_must_cover_the_same_level),
        cmocka_unit_test(presets_yield_their_ratios),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
