#include "base/clock.h"
#include "base/cpu_list.h"
#include "base/options.h"
#include "base/text.h"
#include "support.h"

#define BAD UINT64_MAX
#define REPLACED "\xEF\xBF\xBD"

struct example {
    const char *text;
    uint64_t value;
};

static void assert_parses(option_parser *parse, const struct example *example)
{
    for (struct error error; example->text; example++) {
        uint64_t value = BAD;

        assert_int_equal(parse(&value, example->text, &error) < 0, example->value == BAD);
        assert_int_equal(value, example->value);
        assert_true(value != BAD || strstr(error.text, example->text));
    }
}

UNIT_TEST(counts_take_a_unit)
{
    assert_parses(option_count, (const struct example[]){{"0", 0},
                                                         {" 200 ", 200},
                                                         {"10K", 10000},
                                                         {"1.5 k", 1500},
                                                         {"2M", 2000000},
                                                         {"3G", 3000000000},
                                                         {"", BAD},
                                                         {"-1", BAD},
                                                         {"1.5", BAD},
                                                         {"1,000", BAD},
                                                         {"nan", BAD},
                                                         {"1e30", BAD},
                                                         {0}});
}

UNIT_TEST(durations_take_a_unit)
{
    assert_parses(option_duration, (const struct example[]){{"2", 2000000000},
                                                            {"250ms", 250000000},
                                                            {"0.5 S", 500000000},
                                                            {"5m", 300000000000},
                                                            {"1h\r", 3600000000000},
                                                            {"5x", BAD},
                                                            {"ms", BAD},
                                                            {"inf", BAD},
                                                            {0}});
}

UNIT_TEST(cpu_lists_follow_the_kernels_notation)
{
    static const char *const refused[] = {"3-1", "a", "1-", "8192", "-1", "1 2x"};
    struct cpu_list list;
    struct error error;

    assert_int_equal(cpu_list_parse(&list, "0-2, 62-65,8191", &error), 0);
    assert_int_equal(cpu_list_count(&list), 8);
    assert_int_equal(cpu_list_next(&list, 3), 62);
    assert_int_equal(cpu_list_next(&list, 64), 64);
    assert_int_equal(cpu_list_next(&list, 66), 8191);
    assert_int_equal(cpu_list_next(&list, 8192), CPU_LIMIT);
    for (size_t i = 0; i < ARRAY_SIZE(refused); i++)
        assert_true(cpu_list_parse(&list, refused[i], &error) < 0);
}

UNIT_TEST(cleaned_names_are_valid_text)
{
    static const char *const pairs[][2] = {
        {"caf\xC3\xA9 \"\\\n", "caf\xC3\xA9 \"\\\n"},
        {"a\xFFz", "a" REPLACED "z"},
        {"\x1B[2J\x7F", REPLACED "[2J" REPLACED},
        {"\xC2\x9B", REPLACED}, /* the one-character form of ESC [ */
        {"fourteen bytes\xC3\xA9", "fourteen bytes" REPLACED},
    };
    char clean[TEXT_CLEAN_SIZE(15)];

    for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
        text_clean(clean, pairs[i][0], 15);
        assert_string_equal(clean, pairs[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_take_a_unit),
        cmocka_unit_test(durations_take_a_unit),
        cmocka_unit_test(cpu_lists_follow_the_kernels_notation),
        cmocka_unit_test(cleaned_names_are_valid_text),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
