/* What pmuctl profile refuses, and what it says it has missed. */
#include <sys/wait.h>

#include "support/profile.h"
#include "support/test.h"

/* Neither the command nor the output file may come to exist. */
static void check_refusal(int status, const char *message, const char *const *options)
{
    const char *mark = scratch_path("ran"), *output = scratch_path("report");
    struct command *profiler = command_start(
        words_join(words_join(PROFILE("-o", output), options), WORDS("--", "touch", mark)),
        nullptr);

    check_contains(command_errors(command_expect(profiler, status)), message);
    check(access(mark, F_OK) < 0 && access(output, F_OK) < 0, "something started: %s", message);
}

SYSTEM_TEST(profile_refuses_the_impossible_before_starting, NEEDS_HOST)
{
    check_refusal(2, "a timebase with no period", WORDS("--with", "faults", "-c", "0"));
    check_refusal(2, "an event with no period", WORDS("-F", "0"));
    check_refusal(2, "not both", WORDS("-F", "99", "-c", "1M"));
    check_refusal(2, "is a software event", WORDS("-e", "cpu-clock", "--branches"));
    check_refusal(2, "is a software event", WORDS("-e", "page-faults", "--branches"));
    check_refusal(2, "--with", WORDS("-e", "faults,cs"));
    check_refusal(2, "page-faults", WORDS("-e", "page-fault"));
    check_refusal(2, "in nanoseconds", WORDS("-e", "cpu-clock", "-c", "100"));
    check_refusal(2, "perf_event_max_sample_rate", WORDS("-F", "1G"));
    check_refusal(2, "at most 8",
                  WORDS("--with", "cs,minor-faults:u,cs:k,faults,faults:u,faults:k,migrations,"
                                  "minor-faults,major-faults"));
    check_refusal(2, "--pid: given twice", WORDS("-p", "1", "-p", "2"));
    check_refusal(2, "one count", WORDS("--with", "cs", "--format", "folded"));
    check_refusal(2, "top, folded, svg, pprof", WORDS("--format", "png"));
    check_refusal(2, "choose one", WORDS("--cgroup", "/"));
    check_refusal(2, "not online", WORDS("--cpus", "8000"));
    check_refusal(2, "the most is", WORDS("--max-stacks", "1G"));
    check_refusal(1, "cannot write", WORDS("-o", scratch_path("absent/report")));
    if (access("/sys/bus/event_source/devices/msr/events/tsc", F_OK) == 0)
        check_refusal(2, "has no period", WORDS("-e", "msr/tsc/", "--with", "faults"));
}

SYSTEM_TEST(profile_refuses_events_without_a_pmu, NEEDS_NO_PMU)
{
    check_refusal(1, "last-branch records", WORDS("--branches"));
    check_refusal(1, "cannot count cycles", WORDS("-e", "cycles"));
    check_refusal(1, "cannot count instructions", WORDS("--with", "instructions"));
}

SYSTEM_TEST(profile_refuses_what_the_pmu_lacks, NEEDS_EXACT_PMU)
{
    check_refusal(1, "keeps no last-branch records", WORDS("--branches"));
    check_refusal(1, format("copy%d/u does not fit", guest()->general_counters - 1),
                  WORDS("-e", guest()->raw_instructions, "--with",
                        instruction_events(guest()->general_counters)));
    /* The model has no PEBS or IBS. */
    if (guest()->offers & NEEDS_MODEL)
        check_refusal(1, "not sampled that precisely", WORDS("-e", "cycles:p"));
    check_refusal(2, "no frequency", WORDS("-e", "sched:sched_switch", "-F", "99"));
}

SYSTEM_TEST(profile_names_a_bad_scope_and_keeps_an_earlier_report, NEEDS_HOST)
{
    const char *path = scratch_path("report");
    struct command *ended = command_run(0, "true");

    write_text(path, "earlier");
    for (const char *const *name = WORDS("x.html", "x.JSON", "x.png"); *name; name++) {
        const char *misnamed = scratch_path(*name);

        check_contains(command_errors(command_run(2, "pmuctl", "profile", "-o", misnamed, "true")),
                       "no report is in that format");
        check(access(misnamed, F_OK) < 0, "%s was made", misnamed);
    }
    command_run(0, "pmuctl", "profile", "-o", scratch_path("x.html"), "--format=top", "true");
    command_run(0, "pmuctl", "profile", "-o", scratch_path("db.2027-01-04"), "true");
    check_contains(command_errors(command_run(2, "pmuctl", "profile", "-p", "12,13")),
                   "not one process or thread");
    check_contains(
        command_errors(command_run(1, "pmuctl", "profile", "-p", format("%d", ended->pid))),
        "No such process");
    check_contains(
        command_errors(command_run(1, "pmuctl", "profile", "--cgroup", cgroup_path("absent"))),
        "no cgroup");
    check_contains(
        command_errors(command_run(127, "pmuctl", "profile", "-o", path, "no-such-program")),
        "cannot run");
    assert_string_equal(read_text(path), "earlier");
    check_contains(command_errors(command_run(1, "pmuctl", "profile", "-o", "/dev/full", "true")),
                   "No space");
    check_contains(
        command_errors(command_expect(command_start(PROFILE("true"), drop_privilege), 1)),
        "run as root");
}

SYSTEM_TEST(profile_loses_nothing_to_a_full_table, NEEDS_HOST)
{
    const char *report = profile_report(
        FOLDED("-e", "faults", "--max-stacks", "1", "hotspots", "recurse", "100", "faults", "2"));

    check_range(folded_sum(report, "*;recurse"), 100, 104);
    check_range(folded_sum(report, "*;heavy_faults"), 600, 602);
}

/* Runs 100,000 faults while the profiler cannot read, and returns its messages. */
static const char *fault_past_stopped_reader(const char *max_stacks, double *reported)
{
    struct command *subject = hotspots_hold(WORDS("recurse", "10", "faults", "250"));
    struct command *profiler = profile_start(
        FOLDED("-e", "faults", "--max-stacks", max_stacks, "-p", format("%d", subject->pid)));

    check_call(kill(profiler->pid, SIGSTOP));
    check_call(waitpid(profiler->pid, nullptr, WUNTRACED));
    hotspots_finish(subject);
    check_call(kill(profiler->pid, SIGCONT));
    *reported = folded_sum(command_output(command_expect(profiler, 0)), "*");
    return command_errors(profiler);
}

SYSTEM_TEST(profile_adds_up_in_the_kernel_and_counts_what_it_loses, NEEDS_HOST)
{
    double reported;
    const char *messages = fault_past_stopped_reader("1000", &reported);

    check_range(reported, 100010, 100050);
    check_equal(number_before(messages, " lost,"), 0);

    messages = fault_past_stopped_reader("1", &reported);
    check_range(number_before(messages, " lost,"), 1000, 100000);
    check_equal(number_before(messages, " samples in"), reported);
    check_range(reported + number_before(messages, " lost,"), 100010, 100050);
}

SYSTEM_TEST(profile_counts_throttling, NEEDS_GUEST)
{
    override_setting("/proc/sys/kernel/perf_event_max_sample_rate", "1000");

    struct command *profiler = command_run(0, "pmuctl", "profile", "-e", "cpu-clock", "-c", "100k",
                                           "hotspots", "loops", "25");
    const char *messages = command_errors(profiler);
    double seconds = table_cell(command_output(profiler), "heavy_loop", "cpu-clock", 0) / 0.75;
    double loop_seconds = guest_seconds_of(50e6);

    /* Each tick ends one throttling. */
    check_close(number_before(messages, " times"), loop_seconds / machine_tick_seconds(), 20);
    check_close(seconds + number_before(messages, " CPU seconds"), loop_seconds, 20);
}
