/* pmu-top reading from an agent. */
#include <sys/mount.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "support/test.h"

static struct command *start_reading(const char *format_option, void (*prepare)(void))
{
    struct command *top = command_start(
        WORDS("pmu-top", socket_option(), format_option, "-d", "100ms", "-n", "0"), prepare);

    wait_until(strchr(command_output(top), '\n'), "no frame:\n%s", command_errors(top));
    return top;
}

static void await_more(struct command *top, const char *part, int count)
{
    int before = count_lines(command_output(top), part);

    wait_until(count_lines(command_output(top), part) >= before + count, "no more '%s':\n%s", part,
               command_errors(top));
}

SYSTEM_TEST(a_group_member_reads_every_row_from_the_agent, NEEDS_HOST)
{
    struct worker *workers[5];

    check_call(chmod(scratch_path("."), 0755));
    /* It drains more often than we ask, so a frame is made of several snapshots. */
    agent_start(socket_option(), "--socket-group=nogroup", "--max-processes=1", "--interval=30ms",
                "--events=minor-faults");
    for (size_t i = 0; i < ARRAY_SIZE(workers); i++)
        workers[i] = worker_start("read", take_faults, AMOUNT(1000));

    struct command *top = start_reading("--json", drop_privilege);

    for (size_t i = 0; i < ARRAY_SIZE(workers); i++)
        worker_step(workers[i]);

    json_object *frames = top_finish(top);

    assert_string_equal(json_text(frames, "/0/source"), "agent");
    for (size_t i = 0; i < ARRAY_SIZE(workers); i++) {
        json_object *rows = top_rows(frames, "pid", format("%d", workers[i]->pid));

        check_equal(top_sum(rows, "page_faults"), workers[i]->used.page_faults);
        check_range(top_sum(rows, "minor_faults"), 1000, 1050);
    }
}

SYSTEM_TEST(a_socket_that_cannot_be_read_is_explained, NEEDS_HOST)
{
    const char *const *words = WORDS("pmu-top", socket_option());

    check_call(chmod(scratch_path("."), 0755));
    check_contains(command_errors(command_expect(command_start(words, nullptr), 1)), "no agent");
    agent_start(socket_option());
    check_contains(command_errors(command_expect(command_start(words, drop_privilege), 1)),
                   "--socket-group");
}

/* The usual place of the socket is then the test's directory. */
static void use_private_run(void)
{
    enter_private_mounts();
    check_call(mount("none", "/run", "tmpfs", 0, nullptr));
    check_call(symlink(scratch_path("."), "/run/pmu-agent"));
}

static const char *source_with(const char *option)
{
    struct command *top =
        command_start(WORDS("pmu-top", "--json", "-d", "10ms", option), use_private_run);

    return json_text(json_parse(command_output(command_expect(top, 0))), "/source");
}

SYSTEM_TEST(an_agent_is_used_unless_a_counting_option_is_given, NEEDS_HOST)
{
    assert_string_equal(source_with("--by=comm"), "local");
    agent_start(socket_option());
    assert_string_equal(source_with("--by=comm"), "agent");
    for (const char *const *option =
             WORDS("--socket=none", "--events=minor-faults", "--accounting=auto", "--budget=1");
         *option; option++)
        assert_string_equal(source_with(*option), "local");
}

SYSTEM_TEST(a_stalled_reader_holds_up_nobody_and_a_lost_agent_is_reported, NEEDS_HOST)
{
    struct agent *agent = agent_start(socket_option(), "--interval=10ms");
    struct command *stalled = start_reading("--json", nullptr),
                   *top = start_reading("--json", nullptr);

    check_call(kill(stalled->pid, SIGSTOP));
    await_more(top, "rows", 10);
    agent_scrape(agent);
    check_call(kill(stalled->pid, SIGCONT));
    await_more(stalled, "rows", 2);
    check_call(kill(stalled->pid, SIGKILL));
    await_more(top, "rows", 2);
    check_call(kill(agent->command->pid, SIGKILL));
    check_contains(command_errors(command_expect(top, 1)), "the agent has gone away");
}

static void ask_for_drains_for_ever(void *)
{
    struct sockaddr_un address = {AF_UNIX, ""};
    int fd = check_call(socket(AF_UNIX, SOCK_STREAM, 0));
    char requests[600 * sizeof("drain")] = "", answers[65536];

    snprintf(address.sun_path, sizeof(address.sun_path), "%s", scratch_path("control"));
    check_call(connect(fd, (struct sockaddr *)&address, sizeof(address)));
    for (char *end = requests; end + sizeof("drain\n") <= requests + sizeof(requests);)
        end = stpcpy(end, "drain\n");
    for (;;) {
        send(fd, requests, strlen(requests), MSG_DONTWAIT);
        recv(fd, answers, sizeof(answers), MSG_DONTWAIT);
    }
}

SYSTEM_TEST(a_client_that_never_stops_asking_holds_up_no_drain, NEEDS_HOST)
{
    agent_start(socket_option());
    worker_resume(worker_start("flood", ask_for_drains_for_ever, nullptr));
    await_more(start_reading("--json", nullptr), "rows", 5);
}

static void *wake_often(void *)
{
    for (;;)
        sleep_ms(10);
    return nullptr;
}

static void keep_threads_busy(void *unused)
{
    for (int i = 0; i < 500; i++)
        worker_thread(wake_often, nullptr);
    wake_often(unused);
}

SYSTEM_TEST(a_reader_that_fell_behind_is_told_so, NEEDS_HOST)
{
    struct agent *agent = agent_start(socket_option(), "--interval=10ms");
    struct command *stalled = start_reading("--json", nullptr);
    uint64_t peak_kb = 0, kb;

    worker_resume(worker_start("crowd", keep_threads_busy, nullptr));
    check_call(kill(stalled->pid, SIGSTOP));
    /* Its backlog of 32 MiB fills, and is given back. */
    wait_until((kb = process_status(agent->command->pid, "RssAnon", 10), peak_kb = MAX(peak_kb, kb),
                kb + 20000 < peak_kb),
               "the agent keeps %ju kB", (uintmax_t)kb);
    check_call(kill(stalled->pid, SIGCONT));

    const char *errors = command_errors(command_expect(stalled, 1));

    check_contains(errors, "not read in time; pmu-top was stopped");
    check_equal(count_lines(errors, "gone away"), 0);
}

SYSTEM_TEST(csv_keeps_its_columns_when_the_agents_events_change, NEEDS_HOST)
{
    const char *config = scratch_path("agent.conf");

    write_text(config, "events = major-faults,minor-faults\n");

    struct agent *agent = agent_start(socket_option(), "--config", config);
    struct command *top = start_reading("--csv", nullptr);

    write_text(config, "events = minor-faults\n");
    check_call(kill(agent->command->pid, SIGHUP));
    await_more(top, ",,", 1);
    check_contains(command_errors(top), "other events");
    check_equal(count_lines(command_output(top), "time,"), 1);
    check_contains(command_output(top), ",page_faults,major_faults,minor_faults\n");
}

/* In a guest, where waiting takes no real time. */
SYSTEM_TEST(a_paused_agent_gives_no_events_and_a_silent_one_is_given_up_on, NEEDS_PMU | NEEDS_GUEST)
{
    struct agent *agent = agent_start(socket_option(), "--events=cycles,instructions");

    command_run(0, "pmuctl", "pause", socket_option());

    const char *table = command_output(command_run(0, "pmu-top", socket_option(), "-d", "100ms"));

    check_contains(table, "Not counted (paused, or no counter free): cycles, instructions");
    check_equal(count_lines(table, "IPC") + count_lines(table, "CYCLES/s"), 0);

    struct command *top = start_reading("--json", nullptr);

    check_call(kill(agent->command->pid, SIGSTOP));
    check_contains(command_errors(command_expect(top, 1)), "has not answered");
}
