/* pmuctl break. */
#include <poll.h>
#include <sched.h>
#include <sys/pidfd.h>

#include "support/counting.h"

#define BREAK(status, ...) command_run(status, "pmuctl", "break", __VA_ARGS__)

static bool is_stopped(pid_t tid)
{
    return strstr(read_text(format("/proc/%d/status", tid)), "State:\tT");
}

/* Checks that the thread is stopped, and that the count was reached in `function`. */
static json_object *check_stop(struct command *command, const char *function)
{
    json_object *stop = json_parse(command_output(command_expect(command, 0)));

    check(is_stopped((pid_t)json_number(stop, "/tid")), "the thread is not stopped");
    if (function)
        check_contains(json_text(stop, "/stack/0/function"), function);
    return stop;
}

static struct command *break_in(pid_t tid, const char *event, const char *count)
{
    return BREAK(0, "-e", event, "-c", count, "-p", format("%d", tid), "--continue", "--json");
}

static double minor_faults(pid_t tid)
{
    const char *fields = strrchr(read_text(format("/proc/%d/task/%d/stat", tid, tid)), ')');
    double faults;

    check_equal(sscanf(fields, ") %*c %*d %*d %*d %*d %*d %*u %lf", &faults), 1);
    return faults;
}

static void become_a_job(void)
{
    check_call(setpgid(0, 0));
}

/* As a shell's job, whose end makes the kernel hang up on any stopped process that it leaves. */
static void break_as_a_job(void *)
{
    check_call(setsid());

    struct command *command = command_start(WORDS("pmuctl", "break", "-e", "page-faults", "-c",
                                                  "2k", "--", "workload", "faults", "4000"),
                                            become_a_job);
    const char *output = command_output(command_expect(command, 0));

    check_contains(output, "(workload) of process");
    check_contains(output, "reached 2000 page-faults");
    check_contains(output, "load_faults+0x");
    check_contains(output, "gdb -p ");

    pid_t pid = (pid_t)strtol(strstr(output, "gdb -p ") + strlen("gdb -p "), nullptr, 10);

    check(is_stopped(pid), "the command did not stay stopped");

    struct pollfd end = {sandbox_keep_fd(pidfd_open(pid, 0)), POLLIN, 0};

    check_call(kill(pid, SIGCONT));
    check_call(poll(&end, 1, -1));
}

SYSTEM_TEST(break_leaves_a_command_stopped_and_able_to_finish, NEEDS_NOTHING)
{
    worker_step(worker_start("shell", break_as_a_job, nullptr));
}

SYSTEM_TEST(break_steps_a_process_by_exact_counts, NEEDS_NOTHING)
{
    struct worker *worker = worker_start("stepped", take_faults, AMOUNT(5000));
    static const int steps[] = {500, 1, 1234};

    for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
        double before = minor_faults(worker->pid);
        json_object *stop = check_stop(
            break_in(worker->pid, "minor-faults", format("%d", steps[i])), "load_faults");

        check_equal(json_number(stop, "/count"), steps[i]);
        check_equal(json_number(stop, "/stopped_at"), minor_faults(worker->pid) - before);
        check_range(json_number(stop, "/stopped_at"), steps[i], steps[i] + 100);
    }
}

SYSTEM_TEST(break_stops_at_a_commands_first_event, NEEDS_NOTHING)
{
    json_object *stop = check_stop(
        BREAK(0, "--json", "-e", "page-faults", "-c", "1", "--", "workload", "faults", "4000"),
        nullptr);

    check_equal(json_number(stop, "/count"), 1);
    check_contains(json_text(stop, "/comm"), "workload");
}

SYSTEM_TEST(break_stops_after_cpu_time, NEEDS_NOTHING)
{
    struct worker *worker = worker_start("a\033[2J\nb", spin_forever, nullptr);
    json_object *stop = check_stop(break_in(worker->pid, "task-clock", "20M"), nullptr);

    check_range(json_number(stop, "/count"), 19.9e6, json_number(stop, "/stopped_at"));
    check(!strpbrk(json_text(stop, "/comm"), "\033\n"), "the name has control characters");
}

static void *fault_when_told(void *shared)
{
    volatile pid_t *tid = shared;

    *tid = gettid();
    worker_pause();
    load_faults(3000);
    return nullptr;
}

static void fault_on_second_thread(void *shared)
{
    pthread_join(worker_thread(fault_when_told, shared), nullptr);
}

SYSTEM_TEST(break_counts_the_thread_that_it_is_given, NEEDS_NOTHING)
{
    pid_t *tid = sandbox_share(sizeof(*tid));
    struct worker *worker = worker_start("threads", fault_on_second_thread, tid);

    worker_step(worker);

    json_object *stop = check_stop(break_in(*tid, "page-faults", "1000"), "load_faults");

    check_equal(json_number(stop, "/tid"), *tid);
    check_equal(json_number(stop, "/pid"), worker->pid);
}

static void fault_forever(void *)
{
    for (;;)
        load_faults(100);
}

static void start_a_container(void *pid)
{
    check_call(unshare(CLONE_NEWPID));

    pid_t first = worker_fork(fault_forever, nullptr);

    *(pid_t *)pid = first;
    worker_pause();
}

SYSTEM_TEST(break_stops_a_containers_first_process, NEEDS_NOTHING)
{
    pid_t *pid = sandbox_share(sizeof(*pid));

    worker_step(worker_start("container", start_a_container, pid));
    check_equal(json_number(check_stop(break_in(*pid, "faults", "500"), "load_faults"), "/count"),
                500);
}

SYSTEM_TEST(break_says_how_far_a_command_got, NEEDS_NOTHING)
{
    const char *errors =
        command_errors(BREAK(1, "-e", "major-faults", "-c", "1M", "--", "sh", "-c", "exit 7"));

    check_contains(errors, "of 1000000 major-faults");
    check_contains(errors, "status 7");
    check_contains(command_errors(BREAK(127, "-e", "faults", "-c", "1", "--", "/no/such")),
                   "no such file");
}

SYSTEM_TEST(break_interrupted_leaves_a_process_running, NEEDS_NOTHING)
{
    struct worker *worker = worker_start("spared", take_faults, AMOUNT(2000));
    struct command *command = command_start(
        WORDS("pmuctl", "break", "-e", "faults", "-c", "1000", "-p", format("%d", worker->pid)),
        nullptr);

    wait_until(strstr(command_errors(command), "--continue"), "break did not start");
    check_call(kill(command->pid, SIGTERM));
    check_contains(command_errors(command_expect(command, 1)), "after 0 of 1000");
    worker_step(worker);
    check(worker->ended, "the process was stopped after all");
}

SYSTEM_TEST(break_passes_a_signal_on_to_its_command, NEEDS_NOTHING)
{
    struct command *command = command_start(WORDS("pmuctl", "break", "-e", "faults", "-c", "1G",
                                                  "--", "sh", "-c", "echo ready; exec sleep 100"),
                                            nullptr);

    wait_until(*command_output(command), "the command did not start");
    check_call(kill(command->pid, SIGTERM));
    check_contains(command_errors(command_expect(command, 1)), "status 143");
}

SYSTEM_TEST(break_refuses_bad_usage_before_running_anything, NEEDS_NOTHING)
{
    const char *mark = scratch_path("ran");

    check_contains(command_errors(BREAK(2, "-c", "1", "--", "touch", mark)), "one event");
    check_contains(command_errors(BREAK(2, "-e", "cs,faults", "-c1", "--", "touch", mark)), "one");
    check_contains(command_errors(BREAK(2, "-e", "falts", "-c1", "--", "touch", mark)), "falts");
    check_contains(command_errors(BREAK(2, "-e", "cs", "-c0", "--", "touch", mark)), "count");
    check_contains(command_errors(BREAK(2, "-e", "cs", "-c1")), "either");
    check_contains(command_errors(BREAK(2, "-e", "cs", "-c1", "-p", "5x")), "process or thread id");
    check_contains(command_errors(BREAK(1, "-e", "cs", "-c1", "-p", "2147483647")), "no running");
    /* The kernel has no such software event. */
    BREAK(1, "-e", "software/config=999/", "-c1", "--", "touch", mark);
    check(access(mark, F_OK) < 0, "the command ran");
}

SYSTEM_TEST(break_refuses_what_cannot_be_stopped, NEEDS_GUEST)
{
    check_contains(command_errors(BREAK(1, "-e", "cs", "-c1", "-p", "1")), "init");
    check_contains(command_errors(BREAK(1, "-e", "cs", "-c1", "-p", "2")), "kernel thread");
}

SYSTEM_TEST(break_stops_at_a_tracepoint, NEEDS_GUEST)
{
    const char *path = scratch_path("lines");

    check_stop(BREAK(0, "--json", "-e", "syscalls:sys_exit_write", "-c", "3", "--", "sh", "-c",
                     format("for i in 1 2 3 4 5; do echo $i; done >%s", path)),
               nullptr);
    check_equal(count_lines(read_text(path), ""), 3);
}

/* The worker's own count is kept apart from break's. */
static double instructions_until_stop(const char *target)
{
    struct worker *worker = worker_start("loop", run_instructions, AMOUNT(100000000));
    struct pmu_config *config = config_of("instructions:u");
    struct pmu_counters *counters = open_config(config, worker->pid);

    check_pmu(pmu_start(counters));

    json_object *stop =
        check_stop(break_in(worker->pid, "instructions:u", target), "load_instructions");
    double count = (double)count_of(counters, 0);

    pmu_close(counters);
    pmu_config_free(config);
    check_equal(json_number(stop, "/stopped_at"), count);
    return count;
}

SYSTEM_TEST(break_stops_within_one_period_of_instructions, NEEDS_EXACT_PMU)
{
    check_range(instructions_until_stop("10M"), 10e6, 20e6);
    hasten_overflows();
    check_close(instructions_until_stop("10M"), 10e6, 0.3);
    check_range(instructions_until_stop("100k"), 100e3, 130e3);
}

SYSTEM_TEST(break_counts_every_event_beside_a_full_pmu, NEEDS_EXACT_PMU)
{
    guest_stop_watchdog();
    agent_start("-e", instruction_events(guest()->general_counters), "-e", "instructions");

    json_object *stop = check_stop(BREAK(0, "--json", "-e", "instructions:u", "-c", "20M", "--",
                                         "workload", "instructions", "25000000"),
                                   "load_instructions");

    check_range(json_number(stop, "/stopped_at"), 20e6, 25e6);
}
