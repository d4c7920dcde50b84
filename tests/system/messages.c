/* What the programs say when they cannot do all that was asked. */
#include <sys/mount.h>

#include "support/test.h"

static const char *const *const counting_programs[] = {
    WORDS("pmu-agent", "--socket=none", "--listen=127.0.0.1:0"),
    WORDS("pmu-top", "--socket=none", "--delay=100ms"),
};

/* Returns the message, which is short: no verifier dump, and nothing of libbpf's. */
static const char *refusal(const char *const *words, void (*prepare)(void), int status)
{
    struct command *command = command_start(words, prepare);

    wait_until(command_has_ended(command), "%s did not refuse:\n%s", words[0],
               command_errors(command));

    const char *errors = command_errors(command_expect(command, status));
    int lines = count_lines(errors, "");

    check(lines >= 1 && lines <= 3 && !strstr(errors, "libbpf:"), "not one message:\n%s", errors);
    check_contains(errors, format("%s: ", words[0]));
    assert_string_equal(command_output(command), "");
    return errors;
}

SYSTEM_TEST(without_privilege_the_remedy_is_named, NEEDS_NOTHING)
{
    for (size_t i = 0; i < ARRAY_SIZE(counting_programs); i++) {
        const char *message = refusal(counting_programs[i], drop_privilege, 1);

        check_contains(message, "CAP_");
        check(strstr(message, "root") || strstr(message, "sudo"), "no remedy in: %s", message);
    }
}

static void hide_btf(void)
{
    enter_private_mounts();
    check_call(mount("none", "/sys/kernel/btf", "tmpfs", 0, nullptr));
}

SYSTEM_TEST(without_btf_the_remedy_is_named, NEEDS_NOTHING)
{
    for (size_t i = 0; i < ARRAY_SIZE(counting_programs); i++)
        check_contains(refusal(counting_programs[i], hide_btf, 1), "CONFIG_DEBUG_INFO_BTF");
}

SYSTEM_TEST(bad_options_exit_2_and_are_named, NEEDS_NOTHING)
{
    const struct {
        int program;
        const char *option, *named;
    } mistakes[] = {
        {0, "--no-such-option", "no-such-option"},
        {0, "stray", "stray"},
        {0, "--interval=soon", "soon"},
        {0, "--interval=0", "interval"},
        {0, "--listen=127.0.0.1:99999", "99999"},
        {0, "--max-comms=-1", "max-comms"},
        {0, "--max-records=255", "256"},
        {0, "--accounting=roughly", "roughly"},
        {0, "--events=no-such-event", "no-such-event"},
        {0, "--events=cycles:I", "modifier I"},
        {1, "--events=task-clock:u,task-clock:k", "cannot tell user mode"},
        {1, "--no-such-option", "no-such-option"},
        {1, "--by=colour", "colour"},
        {1, "--delay=1parsec", "1parsec"},
        {1, "--events=minor-faults:q", "minor-faults:q"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++) {
        const char *const *words =
            words_join(counting_programs[mistakes[i].program], WORDS(mistakes[i].option));

        check_contains(refusal(words, nullptr, 2), mistakes[i].named);
    }
}

SYSTEM_TEST(help_and_version_need_no_privilege, NEEDS_NOTHING)
{
    for (const char *const *program = WORDS("pmu-agent", "pmu-top"); *program; program++) {
        struct command *help = command_start(WORDS(*program, "--help"), drop_privilege);
        struct command *version = command_start(WORDS(*program, "--version"), drop_privilege);

        check_contains(command_output(command_expect(help, 0)), "--events");
        check_contains(command_output(command_expect(version, 0)), PMU_VERSION);
    }
}

SYSTEM_TEST(a_missing_pmu_takes_one_line, NEEDS_NO_PMU)
{
    struct agent *agent = agent_start();
    const struct metrics *metrics = agent_scrape(agent);
    const char *agent_errors = command_errors(agent->command);
    const char *top_errors =
        command_errors(command_expect(command_start(counting_programs[1], nullptr), 0));

    check_equal(count_lines(agent_errors, "") - count_lines(agent_errors, "serving"), 1);
    check_contains(agent_errors, " PMU");
    check_equal(count_lines(top_errors, ""), 1);
    check_contains(top_errors, " PMU");
    check_range(metrics_sum(metrics, "pmu_comm_cpu_seconds_total"), 1e-6, INFINITY);
    check_equal(metrics_count(metrics, "pmu_comm_cycles_total"), 0);
}

SYSTEM_TEST(a_named_event_that_cannot_be_counted_is_an_error, NEEDS_NO_PMU)
{
    struct command *agent =
        command_start(words_join(counting_programs[0], WORDS("--events=cycles")), nullptr);

    wait_until(command_has_ended(agent), "the agent runs without the event");
    check_equal(agent->status, 1);
    check_contains(command_errors(agent), "cycles");
    check_contains(command_errors(agent), "--skip-unsupported");
}
