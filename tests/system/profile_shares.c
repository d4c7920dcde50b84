/* pmuctl profile gives known work to the right functions. */

#include "support/profile.h"
#include "support/test.h"

/* Of the light loop, at two instructions each. */
static double rounds_of_loops(int turns)
{
    double rounds = 0;

    for (int turn = 0; turn < turns; turn++)
        rounds += 200000 + turn * 7919 % 100000;
    return rounds;
}

static void check_three_to_one(const char *report, const char *work)
{
    double heavy = folded_sum(report, format("*;heavy_%s", work));
    double light = folded_sum(report, format("*;light_%s", work));

    check_close(100 * heavy / (heavy + light), 75, 4); /* 3 points */
}

SYSTEM_TEST(profile_splits_time_three_to_one, NEEDS_HOST)
{
    check_three_to_one(
        profile_report(FOLDED("-e", "cpu-clock", "-F", "4999", "hotspots", "loops", "4000")),
        "loop");
}

SYSTEM_TEST(profile_counts_every_fault_by_default, NEEDS_NOTHING)
{
    const char *report = profile_report(FOLDED("-e", "page-faults", "hotspots", "faults", "5"));

    check_range(folded_sum(report, "hotspots;*;main;faults;heavy_faults"), 1500, 1502);
    check_range(folded_sum(report, "hotspots;*;main;faults;light_faults"), 500, 502);
}

SYSTEM_TEST(profile_splits_sampled_faults_three_to_one, NEEDS_HOST)
{
    const char *report =
        profile_report(FOLDED("-e", "minor-faults", "-c", "7", "hotspots", "faults", "200"));

    check_three_to_one(report, "faults");
    check_close(7 * folded_sum(report, "*_faults"), 80000, 2);

    report = profile_report(FOLDED("-e", "faults", "-F", "20k", "hotspots", "faults", "1000"));
    check_three_to_one(report, "faults");
}

SYSTEM_TEST(profile_splits_instructions_three_to_one, NEEDS_EXACT_PMU)
{
    machine_make_overflows_prompt();

    const char *report =
        profile_report(FOLDED("-e", "instructions:u", "-c", "50k", "hotspots", "loops", "25"));

    check_three_to_one(report, "loop");
    check_close(50000 * folded_sum(report, "*_loop"), 2 * 4 * rounds_of_loops(25), 1);
}

SYSTEM_TEST(profile_of_a_precise_event_has_true_frames, NEEDS_EXACT_PMU | NEEDS_ARM)
{
    const char *report = profile_report(FOLDED("-e", "cycles:p", "hotspots", "loops", "15"));

    check_close(folded_sum(report, "hotspots;*;main;loops;*_loop"), folded_sum(report, "*"), 10);
    report = profile_report(FOLDED("-e", "cycles:p", "--no-stacks", "hotspots", "loops", "15"));
    check_close(folded_sum(report, "hotspots;*_loop"), folded_sum(report, "*"), 10);
}

SYSTEM_TEST(profile_samples_cycles_or_else_the_clock, NEEDS_NOTHING)
{
    struct command *profiler = command_run(0, "pmuctl", "profile", "hotspots", "loops", "20");

    check_contains(command_errors(profiler), machine_has_pmu() ? "sampling cycles at 999 Hz"
                                                               : "sampling cpu-clock at 999 Hz");
    check_contains(command_errors(profiler), "0 lost, throttled 0 times");
}

SYSTEM_TEST(profile_joins_the_kernel_stack_to_the_user_stack, NEEDS_NOTHING)
{
    const char *report = profile_report(FOLDED("-e", "cs", "hotspots", "sleep-ms", "20"));

    check_range(folded_sum(report, "hotspots;*nanosleep;*;do_nanosleep_\\[k];*schedule_\\[k]*"), 1,
                3);
    report = profile_report(PROFILE("-e", "cs", "--no-stacks", "hotspots", "sleep-ms", "20"));
    check_equal(count_lines(report, "[kernel]  kernel  "), count_lines(report, "") - 1);
    check_equal(count_lines(report, "nanosleep"), 0);
}

SYSTEM_TEST(profile_without_stacks_has_the_counter_alone, NEEDS_HOST)
{
    const char *report =
        profile_report(FOLDED("-e", "faults", "--no-stacks", "hotspots", "faults", "1"));

    check_range(folded_sum(report, "hotspots;heavy_faults"), 300, 302);
    check_equal(folded_sum(report, "*;*;*"), 0);
}

SYSTEM_TEST(profile_samples_every_nth_hit_of_a_tracepoint, NEEDS_GUEST)
{
    const char *report = profile_report(
        FOLDED("-e", "syscalls:sys_enter_clock_nanosleep", "-c", "4", "hotspots", "naps", "40"));

    /* Debian's libc for x86 has no frame pointers, which hides the caller. */
    check_equal(folded_sum(report, guest()->offers & NEEDS_ARM
                                       ? "hotspots;*;naps;*"
                                       : "hotspots;*;main;clock_nanosleep;*"),
                10);
}

SYSTEM_TEST(profile_table_counts_recursion_once, NEEDS_HOST)
{
    const char *report =
        profile_report(PROFILE("-e", "faults", "--limit=0", "hotspots", "recurse", "100"));
    double self = table_cell(report, "recurse", "SELF", 0);

    check_range(table_cell(report, "recurse", "SAMPLES", 0), 100, 104);
    check_range(table_cell(report, "recurse", "TOTAL", 0), self, self + 3);
    check_range(table_cell(report, "main", "TOTAL", 0), self, 100);
}

SYSTEM_TEST(profile_marks_a_stack_that_is_too_deep, NEEDS_HOST)
{
    const char *report = profile_report(FOLDED("-e", "faults", "hotspots", "recurse", "300"));

    check_range(folded_sum(report, "hotspots;\\[truncated];recurse;*;recurse"), 170, 185);
}

SYSTEM_TEST(profile_with_tells_a_faulting_function_from_a_computing_one, NEEDS_HOST)
{
    const char *report =
        profile_report(PROFILE("-e", "cpu-clock", "-F", "4999", "--with", "page-faults",
                               "--limit=0", "hotspots", "loops", "500", "faults", "250"));

    check_close(table_cell(report, "faults", "page-faults", 1), 100000, 10);
    check_range(table_cell(report, "heavy_loop", "page-faults", 1), 0, 100);
    check_range(table_cell(report, "heavy_loop", "TOTAL", 0), 5, 95);
}

SYSTEM_TEST(profile_with_gives_ipc_by_function, NEEDS_EXACT_PMU)
{
    /* For 800 samples. */
    int size = (int)(400 / guest()->cycles_per_instruction);
    const char *report = profile_report(PROFILE("-e", "cpu-clock", "--with", "instructions,cycles",
                                                "hotspots", "loops", format("%d", size)));

    check_equal(table_cell(report, "heavy_loop", "IPC", 0), 1 / guest()->cycles_per_instruction);
    check_close(table_cell(report, "heavy_loop", "instructions", 0), 2 * 3 * rounds_of_loops(size),
                8);
    report = profile_report(
        PROFILE("-e", "cycles", "--with", "instructions", "hotspots", "loops", "20"));
    check_equal(table_cell(report, "heavy_loop", "IPC", 0), 1 / guest()->cycles_per_instruction);
}

static double process_sum(const char *report, pid_t pid, const char *heading)
{
    char *rest = format("%s", report);
    const char *headings = strsep(&rest, "\n");
    double sum = 0;

    for (const char *row; (row = strsep(&rest, "\n"));)
        if (strstr(row, format(" hotspots-%d ", pid)))
            sum += table_cell(format("%s\n%s\n", headings, row), strrchr(row, ' ') + 1, heading, 0);
    return sum;
}

/* One event fires after the profiler's own program at the switch, and the other before it. The
 * second 2,000 faults are sampled only by the process's last switch. */
SYSTEM_TEST(profile_with_loses_nothing_to_a_sample_inside_a_switch, NEEDS_NOTHING)
{
    for (const char *const *event = WORDS("cs", "sched:sched_switch"); *event; event++) {
        struct command *profiler =
            command_start(PROFILE("-e", *event, "--with", "faults", "--limit=0", "hotspots",
                                  "sleep-ms", "1", "faults", "5", "sleep-ms", "1", "faults", "5"),
                          mount_tracefs);
        const char *report = command_output(command_expect(profiler, 0));
        char *rest = format("%s", report);
        const char *headings = strsep(&rest, "\n");
        double sum = 0;

        for (const char *row; (row = strsep(&rest, "\n")) && *row;)
            sum +=
                table_cell(format("%s\n%s\n", headings, row), strrchr(row, ' ') + 1, "faults", 0);
        check_range(sum, 4000, 4200);
    }
}

/* Each nap hands the CPU to a process that does nothing but fault. */
SYSTEM_TEST(profile_with_leaks_nothing_across_a_switch, NEEDS_NOTHING)
{
    const char *cgroup = cgroup_make("pair"), *naps = format("%u", scaled(2000, 100));

    machine_pin(0);

    struct command *faulter = hotspots_hold(WORDS("faults", "1000000"));
    struct command *napper = hotspots_hold(WORDS("naps", naps));

    cgroup_move(cgroup, faulter->pid);
    cgroup_move(cgroup, napper->pid);

    struct command *profiler =
        profile_start(PROFILE("-e", "cpu-clock", "-F", "4999", "--with", "faults,cs", "--by-pid",
                              "--no-stacks", "--limit=0", "--cgroup", cgroup));

    check_call(kill(faulter->pid, SIGCONT));
    hotspots_finish(napper);

    const char *report = profile_interrupt(profiler);

    check_range(process_sum(report, faulter->pid, "faults"), 1000, INFINITY);
    check_range(process_sum(report, napper->pid, "faults"), 0, 20);
    /* What it counts between a sample and a switch goes to its own next sample. */
    check_range(process_sum(report, napper->pid, "cs"), 0.8 * strtod(naps, nullptr), INFINITY);
}
