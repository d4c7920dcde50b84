/* The collector and the HTTP process: their privileges, their ends, and namespaces. */
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/pidfd.h>

#include "support/test.h"

SYSTEM_TEST(the_http_process_has_no_privilege, NEEDS_NOTHING)
{
    struct agent *agent = agent_start();

    agent_scrape_now(agent);

    pid_t http = agent_http_pid(agent);
    const char *status = read_text(format("/proc/%d/status", http));

    for (const char *const *kind = WORDS("Uid", "Gid"); *kind; kind++) {
        unsigned long long id = process_status(http, *kind, 10);

        check(id != 0, "its %s is root's", *kind);
        check_contains(status, format("%s:\t%llu\t%llu\t%llu\t%llu\n", *kind, id, id, id, id));
    }
    for (const char *const *set = WORDS("CapInh", "CapPrm", "CapEff", "CapAmb"); *set; set++)
        check_equal(process_status(http, *set, 16), 0);
    check_equal(process_status(http, "NoNewPrivs", 10), 1);

    const char *descriptors =
        command_output(command_run(0, "ls", "-l", format("/proc/%d/fd/", http)));

    check_contains(descriptors, "socket:");
    check_equal(count_lines(descriptors, "bpf") + count_lines(descriptors, "perf_event"), 0);
}

/* Returns the collector's exit status, once both processes have ended. */
static int signal_and_see_both_end(const struct agent *agent, pid_t target, int signal_number)
{
    CLEANUP(closep) int http = check_call(pidfd_open(agent_http_pid(agent), 0));

    check_call(kill(target, signal_number));
    wait_until(command_has_ended(agent->command), "the collector is still running");
    wait_until(poll(&(struct pollfd){.fd = http, .events = POLLIN}, 1, 0) == 1,
               "the HTTP process is still running");
    return agent->command->status;
}

SYSTEM_TEST(the_http_process_does_not_outlive_the_collector, NEEDS_NOTHING)
{
    struct agent *agent = agent_start();

    check_equal(signal_and_see_both_end(agent, agent->command->pid, SIGKILL), 128 + SIGKILL);
}

SYSTEM_TEST(the_collector_does_not_outlive_the_http_process, NEEDS_NOTHING)
{
    struct agent *agent = agent_start();

    check_equal(signal_and_see_both_end(agent, agent_http_pid(agent), SIGKILL), 1);
}

SYSTEM_TEST(sigterm_ends_both_with_success, NEEDS_NOTHING)
{
    struct agent *agent = agent_start();

    check_equal(signal_and_see_both_end(agent, agent->command->pid, SIGTERM), 0);
}

static void leave_pid_namespace(void *)
{
    CLEANUP(closep) int own = check_call(open("/proc/self/ns/pid", O_RDONLY | O_CLOEXEC));

    check_call(setns(own, CLONE_NEWPID));
}

static void mount_own_proc(void)
{
    enter_private_mounts();
    check_call(mount("proc", "/proc", "proc", 0, nullptr));
}

static void report_pid_and_fault(void *pid)
{
    *(pid_t *)pid = getpid();
    load_faults(1000);
}

SYSTEM_TEST(in_a_pid_namespace_pids_are_its_own, NEEDS_NOTHING)
{
    struct worker *outsider = worker_start("outsider", take_faults, AMOUNT(2000));
    pid_t *inner_pid = sandbox_share(sizeof(*inner_pid));

    /* From here on the suite's children are in the namespace, the agent being its first process. */
    defer(leave_pid_namespace, nullptr);
    check_call(unshare(CLONE_NEWPID));

    struct agent *agent = agent_start_with(WORDS(nullptr), mount_own_proc);
    struct worker *insider = worker_start("insider", report_pid_and_fault, inner_pid);
    struct span span = agent_watch_step(agent, insider);

    check(*inner_pid != insider->pid, "the worker is not in the namespace");
    check_equal(process_rise(span, "page_faults", *inner_pid), insider->used.page_faults);

    span = agent_watch_step(agent, outsider);
    check_equal(comm_rise(span, "page_faults", outsider->name), outsider->used.page_faults);
    check_equal(
        metrics_count(span.after, "pmu_process_page_faults_total{comm=\"%s\"}", outsider->name), 0);
    check_promises(span);
}
