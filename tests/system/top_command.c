/* pmu-top -- COMMAND. */
#include <sys/stat.h>

#include "support/test.h"
#include "support/tmux.h"

static void without_sudo(void)
{
    unsetenv("SUDO_UID");
    unsetenv("MAKEFLAGS");
}

static struct command *start_with(const char *const *options, const char *const *command,
                                  void (*prepare)(void))
{
    const char *const *usual = WORDS("pmu-top", "--json", "-o", scratch_path("report"));

    return command_start(words_join(words_join(usual, options), words_join(WORDS("--"), command)),
                         prepare);
}

#define start(...) start_with(WORDS("--socket=none"), WORDS(__VA_ARGS__), without_sudo)

static json_object *report(void)
{
    return json_parse(read_text(scratch_path("report")));
}

static json_object *find_row(const char *comm)
{
    return json_find(json_at(report(), "/rows", json_type_array), "comm", comm);
}

static json_object *row_of(const char *comm)
{
    check(find_row(comm), "no row for %s in:\n%s", comm, read_text(scratch_path("report")));
    return find_row(comm);
}

SYSTEM_TEST(a_parallel_build_agrees_with_getrusage, NEEDS_HOST)
{
    constexpr int FILES = 16;
    const char *objects = "";

    for (int i = 0; i < FILES; i++) {
        write_text(scratch_path(format("%d.c", i)),
                   "#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
                   "void f(double *a) {\n#pragma GCC unroll 100\n"
                   "for (int i = 0; i < 100; i++) printf(\"%f\", a[i] * rand()); }\n");
        objects = format("%s %d.o", objects, i);
    }
    write_text(scratch_path("Makefile"), format("CC = gcc\nCFLAGS = -O2\nall:%s\n", objects));
    worker_resume(worker_start("bystander", spin_forever, nullptr));

    json_object *used = json_parse(command_output(
        command_expect(start("rusage", "make", "-s", "-j8", "-C", scratch_path(".")), 0)));

    check_close(json_number(report(), "/total/counts/cpu_seconds"),
                json_number(used, "/cpu_seconds"), 0.5);
    check_close(json_number(report(), "/total/counts/page_faults"),
                json_number(used, "/page_faults"), 0.5);
    check_equal(json_number(row_of("cc1"), "/processes"), FILES);
    check_equal(json_number(row_of("make"), "/processes"), 1);
    check(!find_row(unique("bystander")) && !find_row("pmu-top"), "others were counted");
}

SYSTEM_TEST(orphans_are_counted_and_reaped, NEEDS_HOST)
{
    const char *orphan = workload_named("orphan"), *pid = scratch_path("pid");

    /* The orphan starts work once its parent is gone. Until it is reaped, `kill -0` finds it. */
    command_expect(start("sh", "-c",
                         format("( (sleep 0.1; exec %s faults 3000) & echo $! >%s ); "
                                "while kill -0 $(cat %s); do sleep 0.05; done",
                                orphan, pid, pid)),
                   0);
    check_range(json_number(row_of("orphan"), "/counts/page_faults"), 3000, 3100);
}

SYSTEM_TEST(a_daemon_is_not_waited_for, NEEDS_HOST)
{
    struct command *top =
        command_start(WORDS("pmu-top", "--", "sh", "-c", "sleep 1000 & echo out"), without_sudo);

    assert_string_equal(command_output(command_expect(top, 0)), "out\n");
    check_contains(command_errors(top), "still running");
    check_matches(command_errors(top), "^COMM +PROCS +CPU (.*\n)+Total +[12] +[0-9.]+[mu]s ");
}

SYSTEM_TEST(children_from_before_the_command_are_not_counted, NEEDS_HOST)
{
    const char *script = format("while :; do %s faults 10; done & "
                                "exec pmu-top --json -o %s -- sh -c 'sleep 0.2; exit 7'",
                                workload_named("elder"), scratch_path("report"));

    command_expect(command_start(WORDS("sh", "-c", script), without_sudo), 7);
    check(!find_row("elder"), "counted:\n%s", read_text(scratch_path("report")));
    check_equal(json_number(report(), "/exit_status"), 7);
}

SYSTEM_TEST(a_commands_instructions_are_exact, NEEDS_EXACT_PMU)
{
    /* The first is an orphan, which `cat` outlasts. */
    const char *script = format("(%s instructions 20000000 &) | cat; %s instructions 60000000",
                                workload_named("short"), workload_named("long"));

    command_expect(
        start_with(WORDS("-e", "instructions:u,cycles:u"), WORDS("sh", "-c", script), without_sudo),
        0);
    check_close(json_number(row_of("short"), "/counts/instructions_user"), 20e6, 0.1);
    check_close(json_number(row_of("long"), "/counts/instructions_user"), 60e6, 0.1);
    check_close(json_number(report(), "/total/ratios/ipc_user"),
                1 / guest()->cycles_per_instruction, 0.1);
}

SYSTEM_TEST(the_commands_status_is_passed_on, NEEDS_HOST)
{
    command_expect(start("sh", "-c", "exit 42"), 42);
    command_expect(start("sh", "-c", "kill -KILL $$"), 128 + SIGKILL);
    check_equal(json_number(report(), "/exit_status"), 128 + SIGKILL);
    check_contains(command_errors(command_expect(start("no-such-program"), 127)),
                   "cannot run 'no-such-program'");
    command_expect(start("/dev/null"), 126);
}

SYSTEM_TEST(the_command_does_not_run_if_counting_cannot_start, NEEDS_HOST)
{
    const char *const *touch = WORDS("touch", scratch_path("ran"));

    command_expect(start_with(WORDS("--sort=colour"), touch, without_sudo), 2);
    command_expect(start_with(WORDS("-o", scratch_path("no/such")), touch, without_sudo), 1);
    check(access(scratch_path("ran"), F_OK) < 0, "it ran");
}

SYSTEM_TEST(the_command_inherits_what_it_would_without_us, NEEDS_HOST)
{
    const char *probe = "sh -c 'cat; ulimit -n; ls /proc/self/fd; grep ^Sig[BI] /proc/self/status'";
    const char *setting = "ulimit -S -n 500; trap '' HUP; echo input |";
    const char *alone = command_output(command_run(0, "sh", "-c", format("%s %s", setting, probe)));

    check_contains(alone, "input\n500\n");
    assert_string_equal(
        command_output(
            command_run(0, "sh", "-c", format("unset SUDO_UID; %s pmu-top -- %s", setting, probe))),
        alone);
}

SYSTEM_TEST(a_signal_to_us_reaches_the_command, NEEDS_HOST)
{
    struct command *top =
        start("sh", "-c", "trap 'exit 9' TERM; echo ready; while :; do sleep 0.05; done");

    wait_until(*command_output(top), "the command does not start:\n%s", command_errors(top));
    check_call(kill(top->pid, SIGTERM));
    command_expect(top, 9);
    row_of("sh");
}

SYSTEM_TEST(ctrl_c_ends_the_command_and_leaves_the_table, NEEDS_HOST)
{
    tmux_start(80, 24);
    tmux_type("pmu-top -- sh -c 'read line; echo got $line; exec sleep 100'");
    tmux_type("word");
    tmux_await("got word");
    tmux_press("C-c");
    tmux_await("^Exit status 130(.*\n)+Total .*\n(.*\n)?prompt>");
}

/* As under `ssh -t`, where no shell passes the hangup on. */
SYSTEM_TEST(a_hangup_reaches_the_command_of_a_session_leader, NEEDS_HOST)
{
    const char *ready = scratch_path("ready"), *hung = scratch_path("hung");

    for (const char *const *tool = WORDS("pmu-top", "pmuctl profile"); *tool; tool++) {
        tmux_start(80, 24);
        tmux_type(format("exec %s -- sh -c 'trap \"touch %s; exit\" HUP; touch %s; "
                         "while :; do sleep 0.05; done'",
                         *tool, hung, ready));
        wait_until(unlink(ready) == 0, "the command of %s does not start", *tool);
        tmux("kill-server");
        unlink(scratch_path("tmux")); /* or the next round may meet this server as it exits */
        wait_until(unlink(hung) == 0, "%s kept the hangup to itself", *tool);
    }
}

static void as_if_under_sudo(void)
{
    setenv("SUDO_UID", "65534", 1);
    setenv("SUDO_GID", "65534", 1);
}

SYSTEM_TEST(under_sudo_the_command_runs_as_the_caller, NEEDS_HOST)
{
    const char *const *id = WORDS("/bin/sh", "-c", "id -u; id -G; echo $USER");

    check_call(chown(scratch_path("."), 65534, 65534));

    struct command *top = start_with(WORDS("--socket=none"), id, as_if_under_sudo);

    assert_string_equal(command_output(command_expect(top, 0)), "65534\n65534\nnobody\n");
    row_of("sh");
}

static void check_written_as_the_caller(const char *const *tool)
{
    const char *ours = scratch_path("ours"), *link = scratch_path("link");
    const char *theirs = scratch_path(tool[0]);
    struct stat status;

#define RUN_TO(path, prepare, status)                                                              \
    command_expect(command_start(words_join(tool, WORDS("-o", path, "--", "/bin/true")), prepare), \
                   status)

    write_text(ours, "kept");
    check_call(chmod(ours, 0660));
    check_call(symlink(ours, link));
    check_contains(command_errors(RUN_TO(link, as_if_under_sudo, 1)), "who called sudo");
    assert_string_equal(read_text(ours), "kept");
    RUN_TO(link, without_sudo, 0);
    assert_string_not_equal(read_text(ours), "kept");
    check_call(unlink(link));

    RUN_TO(theirs, as_if_under_sudo, 0);
    check_call(stat(theirs, &status));
    check(status.st_uid == 65534 && status.st_gid == 65534 && status.st_size, "not the caller's");
    check(*command_output(RUN_TO("/dev/stdout", without_sudo, 0)), "no report");
    check(*command_output(RUN_TO("/dev/stdout", as_if_under_sudo, 0)), "no report under sudo");
}

SYSTEM_TEST(under_sudo_a_report_is_written_as_the_caller, NEEDS_HOST)
{
    check_call(chown(scratch_path("."), 65534, 65534));
    check_written_as_the_caller(WORDS("pmu-top"));
    check_written_as_the_caller(WORDS("pmuctl", "profile", "-e", "faults"));
}
