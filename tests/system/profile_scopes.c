/* Whom pmuctl profile samples, and how a run ends. */
#include <pty.h>
#include <sched.h>
#include <sys/wait.h>
#include <utmp.h>

#include "support/profile.h"
#include "support/test.h"

#define HEAVY "*;heavy_faults"

SYSTEM_TEST(profile_of_a_pid_has_its_threads_alone_and_ends_with_it, NEEDS_HOST)
{
    struct command *subject = hotspots_hold(WORDS("thread", "2", "faults", "1"));
    struct command *profiler =
        profile_start(FOLDED("-e", "faults", "--by-pid", "-p", format(" %d ", subject->pid)));

    command_run(0, "hotspots", "faults", "1");
    hotspots_finish(subject);

    const char *report = command_output(command_expect(profiler, 0));

    check_range(folded_sum(report, "*;in_thread;faults;heavy_faults"), 600, 602);
    check_range(folded_sum(report, HEAVY), 900, 902);
    check_equal(folded_sum(report, format("hotspots-%d;*", subject->pid)), folded_sum(report, "*"));
}

static void check_cgroup_scope(const char *name, const char *inner)
{
    struct command *member = hotspots_hold(WORDS("faults", "1"));
    struct command *newcomer = hotspots_hold(WORDS("faults", "2", "stop", "0"));

    cgroup_move(inner, member->pid);

    struct command *profiler = profile_start(FOLDED("-e", "faults", "--cgroup", name));

    command_run(0, "hotspots", "faults", "4");
    hotspots_finish(member);
    cgroup_move(inner, newcomer->pid);
    check_call(kill(newcomer->pid, SIGCONT));
    check_call(waitpid(newcomer->pid, nullptr, WUNTRACED));
    check_range(folded_sum(profile_interrupt(profiler), HEAVY), 900, 904);
    hotspots_finish(newcomer);
}

SYSTEM_TEST(profile_of_a_cgroup_has_those_below_it, NEEDS_NOTHING)
{
    const char *outer = cgroup_make("outer"), *inner = cgroup_make("outer/inner");

    check_cgroup_scope(outer, inner);
    if (!machine_is_guest())
        check_cgroup_scope(format("%s%s/", machine_cgroup_mount(), outer), inner);
}

SYSTEM_TEST(profile_of_a_command_has_its_orphans_and_its_status, NEEDS_HOST)
{
    struct command *stranger =
        command_start(WORDS("hotspots", "sleep-ms", "100", "cart", "1000"), nullptr);
    const char *script =
        "echo said; (hotspots sleep-ms 50 faults 1 &) | cat; hotspots faults 2; exit 7";
    struct command *profiler =
        command_expect(command_start(FOLDED("-e", "faults", "--", "sh", "-c", script), nullptr), 7);
    const char *report = command_output(profiler);

    check_range(folded_sum(report, HEAVY), 900, 904);
    check_equal(folded_sum(report, "*Cart*"), 0);
    check_contains(command_errors(profiler), "said\n");
    command_expect(stranger, 0);
}

SYSTEM_TEST(profile_of_the_machine_has_everyone_but_no_idle_time, NEEDS_GUEST)
{
    struct command *earlier = hotspots_hold(WORDS("loops", "10"));
    struct command *profiler = profile_start(FOLDED("-e", "cpu-clock"));

    hotspots_finish(earlier);
    command_run(0, "workload", "instructions", "20000000");
    sleep_ms(200);

    const char *report = profile_interrupt(profiler);

    /* A sample each millisecond. On x86, a leaf that has no frame hides its caller. */
    check_close(folded_sum(report, guest()->offers & NEEDS_ARM ? "hotspots;*;loops;*"
                                                               : "hotspots;*;main;*_loop"),
                1000 * guest_seconds_of(19e6), 10);
    check_close(folded_sum(report, "workload;*load_instructions"), 1000 * guest_seconds_of(20e6),
                10);
    check_equal(folded_sum(report, "swapper*"), 0);
}

SYSTEM_TEST(profile_keeps_to_the_chosen_cpus, NEEDS_TWO_CPUS)
{
    machine_pin(1);

    const char *here = format("%d", sched_getcpu());

    check_range(folded_sum(profile_report(
                               FOLDED("-e", "faults", "--cpus", here, "hotspots", "faults", "1")),
                           HEAVY),
                300, 302);
    machine_pin(0);
    check_equal(
        folded_sum(
            profile_report(FOLDED("-e", "faults", "--cpus", here, "hotspots", "faults", "1")), "*"),
        0);
}

SYSTEM_TEST(profile_in_a_pid_namespace_uses_its_pids, NEEDS_HOST)
{
    const char *report = profile_report(WORDS("unshare", "--pid", "--fork", "--mount-proc",
                                              "pmuctl", "profile", "--format=folded", "--by-pid",
                                              "-e", "faults", "hotspots-pie", "faults", "1"));

    check_range(folded_sum(report, "hotspots-pie-2;" HEAVY), 300, 302);
}

SYSTEM_TEST(profile_ends_its_command_after_the_duration, NEEDS_HOST)
{
    struct command *profiler =
        command_expect(command_start(FOLDED("-e", "faults", "-d", "1s", "hotspots", "faults", "1",
                                            "sleep-ms", "1000000"),
                                     nullptr),
                       0);

    check_range(folded_sum(command_output(profiler), HEAVY), 300, 302);
    check_range(number_before(command_errors(profiler), " s, "), 1, 30);
}

static int terminal_side;

static void take_terminal(void)
{
    check_call(login_tty(terminal_side));
}

/* Returns the controlling side. */
static int start_on_terminal(struct command **profiler, const char *const *words)
{
    int control;

    check_call(openpty(&control, &terminal_side, nullptr, nullptr, nullptr));
    *profiler = command_start(words, take_terminal);
    close(terminal_side);
    return sandbox_keep_fd(control);
}

static void read_until(int fd, const char *part)
{
    char *text = sandbox_alloc(65536);

    for (size_t length = 0; !strstr(text, part);) {
        ssize_t got = read(fd, text + length, 65535 - length);

        check(got > 0, "no '%s' in:\n%s", part, text);
        length += (size_t)got;
    }
}

SYSTEM_TEST(profile_shows_progress_and_reports_on_ctrl_c, NEEDS_HOST)
{
    struct command *subject = command_start(WORDS("hotspots", "loops", "1000000"), nullptr),
                   *profiler;
    int terminal =
        start_on_terminal(&profiler, PROFILE("-d", "1h", "-p", format("%d", subject->pid)));

    read_until(terminal, " of 3600 s, ");
    check_call(write(terminal, "\003", 1));
    read_until(terminal, "heavy_loop");
    command_expect(profiler, 0);
    check(!command_has_ended(subject), "the subject was ended");
}

SYSTEM_TEST(profile_of_a_command_reports_on_ctrl_c, NEEDS_HOST)
{
    struct command *profiler;
    int terminal =
        start_on_terminal(&profiler, PROFILE("-e", "faults", "--", "sh", "-c",
                                             "hotspots faults 1; echo rea''dy; exec sleep 100"));

    read_until(terminal, "ready");
    check_call(write(terminal, "\003", 1));
    read_until(terminal, "heavy_faults");
    command_expect(profiler, 128 + SIGINT);

    terminal = start_on_terminal(&profiler, PROFILE("--format=pprof", "true"));
    read_until(terminal, "binary; add -o");
    command_expect(profiler, 2);
}

SYSTEM_TEST(profile_reports_on_a_signal_that_its_command_ignores, NEEDS_HOST)
{
    const char *script = "trap '' INT; trap 'exit 5' TERM; hotspots faults 1; echo ready; while :; "
                         "do sleep 0.1; done";
    struct command *profiler = profile_start(FOLDED("-e", "faults", "--", "sh", "-c", script));

    wait_until(strstr(command_errors(profiler), "ready"), "the command does not run");
    check_call(kill(profiler->pid, SIGINT));
    wait_until(strstr(command_errors(profiler), " samples in "), "no report");
    check_range(folded_sum(command_output(profiler), HEAVY), 300, 302);
    check_call(kill(profiler->pid, SIGTERM));
    command_expect(profiler, 5);
}

static void ignore_interrupts(void)
{
    signal(SIGINT, SIG_IGN);
}

/* A script starts its background jobs so. */
SYSTEM_TEST(profile_reports_on_an_interrupt_that_it_inherited_as_ignored, NEEDS_HOST)
{
    struct worker *subject = worker_start("subject", spin_forever, nullptr);
    struct command *profiler =
        command_start(FOLDED("-e", "faults", "-p", format("%d", subject->pid)), ignore_interrupts);

    wait_until(strstr(command_errors(profiler), "sampling "), "it does not start");
    check_call(kill(profiler->pid, SIGINT));
    check_contains(command_errors(command_expect(profiler, 0)), " samples in ");
}
