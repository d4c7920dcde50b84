/* Programs that are started without stdin, stdout or stderr. */
#include "support/profile.h"
#include "support/test.h"

static void close_stderr(void)
{
    close(STDERR_FILENO);
}

static void close_stdout(void)
{
    close(STDOUT_FILENO);
}

static void close_all(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        close(fd);
}

SYSTEM_TEST(no_log_line_lands_in_a_profile, NEEDS_NOTHING)
{
    const char *path = scratch_path("report.folded");

    command_expect(command_start(PROFILE("-e", "faults", "-o", path, "workload", "faults", "1000"),
                                 close_stderr),
                   0);
    check(!strstr(read_text(path), "pmuctl:"), "%s", read_text(path));
    check_range(folded_sum(read_text(path), "workload;*"), 1000, 1100);
}

/* The missing event makes it log a line. */
SYSTEM_TEST(a_command_is_counted_and_keeps_its_streams_closed, NEEDS_NOTHING)
{
    const char *path = scratch_path("report.json");
    const char *script = "workload faults 1000; [ ! -e /proc/$$/fd/0 ] && [ ! -e /proc/$$/fd/2 ]";

    command_expect(command_start(WORDS("pmu-top", "--json", "-o", path, "--skip-unsupported", "-e",
                                       "no_such_pmu/event=1/", "--", "sh", "-c", script),
                                 close_all),
                   0);

    json_object *rows = json_at(json_parse(read_text(path)), "/rows", json_type_array);

    check_range(json_number(json_find(rows, "comm", "workload") ?: rows, "/counts/page_faults"),
                1000, 1100);
}

SYSTEM_TEST(results_for_a_closed_stream_are_an_error, NEEDS_NOTHING)
{
    const char *mark = scratch_path("ran");

    check_contains(
        command_errors(command_expect(
            command_start(WORDS("pmu-top", "--socket=none", "-d", "10ms"), close_stdout), 1)),
        "cannot write");
    command_expect(command_start(WORDS("pmu-top", "--", "touch", mark), close_stderr), 1);
    check(access(mark, F_OK) < 0, "the command ran");
}

SYSTEM_TEST(an_agent_without_streams_logs_into_no_channel, NEEDS_NOTHING)
{
    struct command *agent =
        command_start(WORDS("pmu-agent", "--listen=127.0.0.1:0", socket_option()), close_all);

    wait_until(
        command_wait(command_start(WORDS("pmuctl", "status", socket_option()), nullptr))->status ==
            0,
        "the agent does not answer");
    command_run(0, "pmuctl", "pause", socket_option()); /* which it logs */

    json_object *status =
        json_parse(command_output(command_run(0, "pmuctl", "status", "--json", socket_option())));
    const char *port = strrchr(json_text(status, "/configuration/listen"), ':') + 1;

    check_contains(
        agent_scrape(&(struct agent){agent, (uint16_t)strtoul(port, nullptr, 10), nullptr})->text,
        "pmu_agent_build_info");
}
