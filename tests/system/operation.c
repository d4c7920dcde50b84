/* The configuration file, reloading, and the control socket. */
#include <sys/socket.h>
#include <sys/stat.h>

#include "control/address.h"
#include "control/client.h"
#include "support/test.h"

static const char *config_option(const char *text)
{
    write_text(scratch_path("agent.conf"), text);
    return format("--config=%s", scratch_path("agent.conf"));
}

static void reload(struct agent *agent, const char *text, const char *outcome)
{
    int before = count_lines(command_errors(agent->command), outcome);

    config_option(text);
    check_call(kill(agent->command->pid, SIGHUP));
    wait_until(count_lines(command_errors(agent->command), outcome) > before, "no '%s' in:\n%s",
               outcome, command_errors(agent->command));
}

static void fault_in_steps(void *unused)
{
    for ((void)unused;; worker_pause())
        load_faults(1000);
}

SYSTEM_TEST(a_reload_keeps_the_totals_of_unchanged_events, NEEDS_NOTHING)
{
    struct agent *agent = agent_start(config_option("events = major-faults,minor-faults\n"));
    struct worker *worker = worker_start("steps", fault_in_steps, nullptr);
    struct span span = agent_watch_step(agent, worker);

    reload(agent, "events = minor-faults,cpu-migrations\nthreads-of = *\n", ": reloaded");
    span.after = agent_watch_step(agent, worker).after;
    check_range(process_rise(span, "minor_faults", worker->pid), 2000, 2020);
    check_equal(process_rise(span, "page_faults", worker->pid), worker->used.page_faults);
    check_equal(metrics_count(span.after, "pmu_comm_major_faults_total"), 0);
    check_equal(metrics_sum(span.after, "pmu_event_up{event=\"cpu_migrations\"}"), 1);
    check_range(metrics_sum(span.after, "pmu_thread_minor_faults_total{tid=\"%d\"}", worker->pid),
                1000, 1010);
}

SYSTEM_TEST(a_bad_file_leaves_the_old_configuration_running, NEEDS_NOTHING)
{
    struct agent *agent = agent_start(config_option("events = minor-faults\n"));
    struct worker *worker = worker_start("steps", fault_in_steps, nullptr);

    reload(agent, "events = major-faults\n\nmax-proceses = 5\n", "not reloaded");
    check_contains(command_errors(agent->command), "agent.conf:3: unknown key 'max-proceses'");
    reload(agent, "events = L1-icache-prefetch-misses\n", "not reloaded");
    check_range(process_rise(agent_watch_step(agent, worker), "minor_faults", worker->pid), 1000,
                1010);
}

static json_object *read_status(void)
{
    return json_parse(
        command_output(command_run(0, "pmuctl", "status", "--json", socket_option())));
}

SYSTEM_TEST(a_second_agent_is_refused_and_a_stale_socket_is_not, NEEDS_NOTHING)
{
    struct agent *first = agent_start(socket_option());
    const char *refusal =
        command_errors(command_run(1, "pmu-agent", "--listen=127.0.0.1:0", socket_option()));

    check_contains(refusal, format("another pmu-agent (pid %d)", first->command->pid));
    check_contains(refusal, scratch_path("control"));
    check_call(kill(first->command->pid, SIGKILL));
    command_wait(first->command);
    check_contains(command_errors(command_run(1, "pmuctl", "status", socket_option())), "no agent");

    struct agent *second = agent_start(socket_option());

    check_equal(json_number(read_status(), "/pid"), second->command->pid);
}

SYSTEM_TEST(a_file_in_the_sockets_place_is_kept, NEEDS_NOTHING)
{
    write_text(scratch_path("control"), "precious");
    command_run(1, "pmu-agent", "--listen=127.0.0.1:0", socket_option());
    check_contains(read_text(scratch_path("control")), "precious");
}

static const char *as_nobody(int status, const char *const *words)
{
    return command_errors(command_expect(command_start(words, drop_privilege), status));
}

SYSTEM_TEST(a_group_may_read_and_only_root_may_command, NEEDS_HOST)
{
    const char *socket = socket_option();
    struct agent *agent = agent_start(socket);

    check_call(chmod(scratch_path("."), 0755));
    check_contains(as_nobody(1, WORDS("pmuctl", "status", socket)), "--socket-group");
    check_call(kill(agent->command->pid, SIGTERM));
    command_wait(agent->command);

    agent_start(socket, "--socket-group=nogroup");
    as_nobody(0, WORDS("pmuctl", "status", socket));
    check_contains(as_nobody(1, WORDS("pmuctl", "pause", socket)), "only root");
    check_contains(as_nobody(1, WORDS("pmuctl", "resume", socket)), "only root");
    check_contains(as_nobody(1, WORDS("pmuctl", "status", "--registers", socket)), "only root");
}

static bool is_paused(void)
{
    return json_object_get_boolean(json_at(read_status(), "/paused", json_type_boolean));
}

SYSTEM_TEST(a_timed_pause_ends_by_itself, NEEDS_NOTHING)
{
    agent_start(socket_option(), "--interval=1h");
    command_run(0, "pmuctl", "pause", "--for=2s", socket_option());
    check(is_paused(), "not paused");
    sleep_ms(2000);
    check(!is_paused(), "still paused");
}

SYSTEM_TEST(stalled_clients_hold_nobody_up, NEEDS_NOTHING)
{
    struct agent *agent = agent_start(socket_option(), "--interval=5ms");
    struct error error;

    for (int i = 0; i < 40; i++) {
        int fd = sandbox_keep_fd(control_connect(scratch_path("control"), &error));

        if (i < 4)
            control_send(fd, "watch", &error);
    }
    sleep_ms(1500);
    check_equal(json_number(read_status(), "/pid"), agent->command->pid);

    struct worker *worker = worker_start("steps", fault_in_steps, nullptr);
    struct span span = agent_watch_step(agent, worker);

    check_equal(process_rise(span, "page_faults", worker->pid), worker->used.page_faults);
}

SYSTEM_TEST(systemd_hears_of_readiness_and_health, NEEDS_NOTHING)
{
    int fd = sandbox_keep_fd(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    struct sockaddr_un address;
    struct error error;
    char heard[64] = "";

    check_call(control_address(&address, scratch_path("notify"), &error));
    check_call(bind(fd, (struct sockaddr *)&address, sizeof(address)));
    command_start(WORDS("env", format("NOTIFY_SOCKET=%s", address.sun_path), "WATCHDOG_USEC=300000",
                        "pmu-agent", "--listen=127.0.0.1:0", "--socket=none", "--interval=1h"),
                  nullptr);
    check_call(recv(fd, heard, sizeof(heard) - 1, 0));
    check_contains(heard, "READY=1");
    for (int i = 0; i < 3; i++) {
        check_call(recv(fd, heard, sizeof(heard) - 1, 0));
        check_contains(heard, "WATCHDOG=1");
    }
}
