#include "base/clock.h"
#include "service/configuration.h"
#include "support.h"

static char messages[2048];

/* NULL if the file is refused, with the reason in `messages`. */
static struct configuration *read_file(const char *text, const char *option)
{
    CLEANUP(fclosep) FILE *file = tmpfile();
    FILE *usual_errors = stderr;
    char argument[64];
    const char *words[] = {"pmu-agent", argument, option, nullptr};
    int status;

    fputs(text, file);
    fflush(file);
    snprintf(argument, sizeof(argument), "--config=/dev/fd/%d", fileno(file));
    stderr = fmemopen(messages, sizeof(messages), "w");

    struct configuration *read = configuration_read(option ? 3 : 2, (char **)words, &status);

    fclose(stderr);
    stderr = usual_errors;
    assert_true(read || status == EXIT_USAGE);
    return read;
}

UNIT_TEST(files_mean_the_same_however_they_were_saved)
{
    static const char *const files[] = {
        "events = minor-faults,major-faults\ninterval = 2s\n",
        "\xEF\xBB\xBF[pmu-agent]\r\nevents = minor-faults,major-faults\r\n\r\ninterval = 2s\r\n",
        "# ours\n[PMU-Agent]\n  Events=Minor-Faults\n\tevents : major-faults ; too\n--interval = 2",
        "events = \"minor-faults, major-faults\"  \ninterval = '2000 ms' # slow\n",
    };

    for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
        struct configuration *read = read_file(files[i], nullptr);

        assert_non_null(read);
        assert_int_equal(read->interval_ns, 2 * NS_PER_SECOND);
        assert_int_equal(read->request.events.count, 2);
        assert_string_equal(read->request.events.items[1].name, "major_faults");
        configuration_free(read);
    }
}

UNIT_TEST(a_long_event_list_is_read_whole)
{
    char text[4096] = "events = ";

    for (int i = 0; i < 30; i++)
        sprintf(strchr(text, '\0'), "%ssoftware/config=5,name=a_rather_long_name_%d/", i ? "," : "",
                i);

    struct configuration *read = read_file(text, nullptr);

    assert_non_null(read);
    assert_string_equal(read->request.events.items[29].name, "a_rather_long_name_29");
    configuration_free(read);
}

UNIT_TEST(the_command_line_wins)
{
    struct configuration *read =
        read_file("events = major-faults\nmax_comms = 7\n", "-eminor-faults");

    assert_int_equal(read->request.events.count, 1);
    assert_string_equal(read->request.events.items[0].name, "minor_faults");
    assert_int_equal(read->export.max_series[SCOPE_COMM], 7);
    configuration_free(read);
}

UNIT_TEST(only_a_matching_cpu_section_applies)
{
    struct configuration *read = read_file("max-comms = 1\nmax-cgroups = 1\n"
                                           "[cpu:*]\nmax-comms = 2\n"
                                           "[cpu:*Z80*]\nmax-cgroups = 3\nevents = not_here\n",
                                           nullptr);

    assert_int_equal(read->export.max_series[SCOPE_COMM], 2);
    assert_int_equal(read->export.max_series[SCOPE_CGROUP], 1);
    configuration_free(read);
}

UNIT_TEST(errors_name_their_line)
{
    static const char *const cases[][2] = {
        {"\r\n\r\nmax-proceses = 5\r\n", ":3: unknown key 'max-proceses'"},
        {"[cpu:*Z80*]\nevnts = r1\n", ":2: unknown key 'evnts'"},
        {"retain = soon\n", ":1: retain: 'soon' is not a duration"},
        {"retain = 1m\nretain = 2m\n", ":2: retain was already set on line 1"},
        {"retain\n", ":1: retain needs a value"},
        {"[agent]\nretain = 1m\n", ":2: unknown section [agent]"},
        {"[pmu-agent]\rretain = 1m\r", ":1: lines end in CR alone"},
        {"[pmu-agent\n", ":1: expected [SECTION]"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        assert_null(read_file(cases[i][0], nullptr));
        if (!strstr(messages, cases[i][1]))
            fail_msg("no \"%s\" in: %s", cases[i][1], messages);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_mean_the_same_however_they_were_saved),
        cmocka_unit_test(a_long_event_list_is_read_whole),
        cmocka_unit_test(the_command_line_wins),
        cmocka_unit_test(only_a_matching_cpu_section_applies),
        cmocka_unit_test(errors_name_their_line),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
