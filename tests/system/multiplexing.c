/* More events than counters, other users of the PMU, and groups that do not fit. */
#include "support/test.h"

/* While the suite takes turns with the loop, both turn with the tick, and an event can miss all of
 * the loop's. That costs the same few dozen milliseconds however long the loop is. */
#define LOOP 4000000000U

static struct span watch_loop_in_pieces(struct agent *agent, struct worker *loop)
{
    struct span span = {.before = agent_scrape(agent)};

    worker_resume(loop);
    for (int i = 0; i < 6; i++)
        check_promises((struct span){agent->last_scrape, agent_scrape(agent)});
    worker_wait(loop);
    span.after = agent_scrape(agent);
    return span;
}

static double coverage(struct span span, const char *event)
{
    return span_rise(span, "pmu_event_running_seconds_total{event=\"%s\"}", event) /
           span_rise(span, "pmu_event_enabled_seconds_total{event=\"%s\"}", event);
}

static struct agent *check_too_many_events(void (*prepare)(void))
{
    int counters = guest()->general_counters, events = counters + 4;

    guest_stop_watchdog();

    struct agent *agent = agent_start_with(WORDS("-e", instruction_events(events)), prepare);
    struct worker *loop = worker_start("loop", run_instructions, AMOUNT(LOOP));
    struct span span = watch_loop_in_pieces(agent, loop);
    double share = (double)counters / events;

    for (int i = 0; i < events; i++) {
        check_close(comm_rise(span, format("copy%d", i), loop->name), LOOP, 2);
        check_range(coverage(span, format("copy%d", i)), share - 0.05, share + 0.05);
    }
    check_close(comm_rise(span, "estimated_seconds", loop->name), loop->used.cpu_seconds, 1);
    return agent;
}

SYSTEM_TEST(more_events_than_counters_are_scaled, NEEDS_EXACT_PMU)
{
    check_too_many_events(nullptr);
}

static void refuse_times_in_bpf(void)
{
    check_call(setenv("LD_PRELOAD", format("%s/refuse_times.so", suite_directory()), 1));
}

SYSTEM_TEST(scaling_works_where_bpf_cannot_read_the_times, NEEDS_EXACT_PMU)
{
    check_contains(command_errors(check_too_many_events(refuse_times_in_bpf)->command),
                   "refused a program");
}

SYSTEM_TEST(a_cpu_wide_user_that_arrives_later_shares_the_counters, NEEDS_EXACT_PMU)
{
    const char *rivals = repeated_event(guest()->raw_instructions, guest()->general_counters + 3);
    struct agent *agent = agent_start("-e", "instructions:u");
    struct worker *loop = worker_start("loop", run_instructions, AMOUNT(LOOP));
    struct command *perf = command_start(WORDS("perf", "stat", "-a", "-e", rivals), nullptr);

    wait_until(metrics_sum(agent_scrape(agent), "pmu_comm_estimated_seconds_total") > 0,
               "perf took no counters");

    struct span span = watch_loop_in_pieces(agent, loop);

    check_close(comm_rise(span, "instructions_user", loop->name), LOOP, 2);
    check_range(coverage(span, "instructions_user"), 0.3, 0.9);

    check_call(kill(perf->pid, SIGKILL));
    command_wait(perf);
    loop = worker_start("later", run_instructions, AMOUNT(50000000));
    span = agent_watch_step(agent, loop);
    check_close(comm_rise(span, "instructions_user", loop->name), 50e6, 0.01);
    check_equal(comm_rise(span, "estimated_seconds", loop->name), 0);
}

/* What perf counted for a command, with the share of the time that it had a counter. */
static void perf_counts_a_command(const char *events, double percent_running)
{
    const char *line =
        command_errors(command_run(0, "perf", "stat", "-x,", "-e", events, workload_named("mine"),
                                   "instructions", "50000000"));
    char count[32] = "", running[32] = "";

    sscanf(line, "%31[^,],,%*[^,],%*[^,],%31[^,]", count, running);
    check_equal(strtod(running, nullptr), percent_running);
    if (percent_running > 0)
        check_close(strtod(count, nullptr), 50e6, 0.1);
}

SYSTEM_TEST(a_per_task_user_counts_beside_the_defaults, NEEDS_EXACT_PMU)
{
    struct agent *agent = agent_start();
    /* On x86 there are also cache misses and the watchdog. */
    int taken = guest()->offers & NEEDS_ARM ? 2 : 4;
    int left = guest()->general_counters + guest()->fixed_counters - taken;

    check_contains(command_errors(agent->command), format("%d counters of", left));
    perf_counts_a_command("instructions:u", 100);
}

SYSTEM_TEST(a_pause_hands_every_counter_back, NEEDS_EXACT_PMU)
{
    const char *socket = format("--socket=%s", scratch_path("control"));
    const char *theirs = format("%s:u", guest()->raw_instructions);

    guest_stop_watchdog();

    struct agent *agent = agent_start(socket, "-e", instruction_events(guest()->general_counters),
                                      "-e", "minor-faults");
    struct worker *first = worker_start("same", run_instructions, AMOUNT(20000000));
    struct worker *second = worker_start("same", run_instructions, AMOUNT(30000000));

    agent_watch_step(agent, first);
    perf_counts_a_command(theirs, 0);
    command_run(0, "pmuctl", "pause", socket);
    perf_counts_a_command(theirs, 100);

    const struct metrics *paused = agent_scrape(agent);

    check_equal(metrics_count(paused, "pmu_comm_copy0_total"), 0);
    check_equal(metrics_sum(paused, "pmu_event_up"), 1);
    check(metrics_sum(paused, "pmu_comm_minor_faults_total") > 0, "software events stopped too");

    command_run(0, "pmuctl", "resume", socket);
    check_close(metrics_sum(agent_watch_step(agent, second).after,
                            "pmu_comm_copy0_total{comm=\"%s\"}", first->name),
                50e6, 0.01);
}

SYSTEM_TEST(a_group_larger_than_the_pmu_is_refused, NEEDS_EXACT_PMU)
{
    int counters = guest()->general_counters;
    const char *fitting = format("{%s}", instruction_events(counters));
    const char *too_large = format("{%s}", instruction_events(counters + 1));

    guest_stop_watchdog();
    check_equal(metrics_sum(agent_scrape(agent_start("-e", fitting)), "pmu_event_up"), counters);
    check_contains(command_errors(command_run(1, "pmu-top", "-e", too_large)),
                   "larger than the PMU");
}

/* Pinned counters, like the NMI watchdog's, which the check of a group's size does not see. */
static void pin_counters(int count)
{
    const char *events = repeated_event(format("%s:D", guest()->raw_instructions), count);

    guest_stop_watchdog();
    command_start(WORDS("perf", "stat", "-a", "-e", events), nullptr);
    sleep_ms(2000);
}

SYSTEM_TEST(a_group_of_ours_that_never_runs_is_split, NEEDS_EXACT_PMU)
{
    pin_counters(guest()->general_counters - (guest()->fixed_counters ? 1 : 2));

    /* The two form a group, for which a single counter is soon left. */
    struct agent *agent = agent_start("-e", "cycles:u,instructions:u", "--interval=500ms");

    command_start(WORDS("perf", "stat", "-a", "-e",
                        guest()->fixed_counters > 1 ? "cycles:D,instructions:D" : "cycles:D"),
                  nullptr);
    sleep_ms(4000);

    struct worker *loop = worker_start("loop", run_instructions, AMOUNT(LOOP));
    struct span span = watch_loop_in_pieces(agent, loop);

    check_close(comm_rise(span, "instructions_user", loop->name), LOOP, 3);
    check_close(comm_rise(span, "cycles_user", loop->name), guest()->cycles_per_instruction * LOOP,
                3);
    check(metrics_sum(span.after, "pmu_agent_lost_total{reason=\"not_scheduled\"}") > 0,
          "the time without counters was not counted as a loss");
}

SYSTEM_TEST(a_users_group_that_never_runs_is_reported, NEEDS_EXACT_PMU)
{
    pin_counters(1);

    struct agent *agent =
        agent_start("-e", format("{%s}", instruction_events(guest()->general_counters)));

    sleep_ms(1500);

    const struct metrics *metrics = agent_scrape(agent);

    check_equal(metrics_sum(metrics, "pmu_event_up"), 0);
    check_equal(metrics_count(metrics, "pmu_comm_copy0_total"), 0);
    check_contains(command_errors(agent->command), "never gets a counter");
}

SYSTEM_TEST(status_shows_each_events_hardware_counter, NEEDS_EXACT_PMU)
{
    const char *socket = format("--socket=%s", scratch_path("control"));

    agent_start(socket, "-e", "cycles,instructions:u");

    json_object *status = json_parse(
        command_output(command_run(0, "pmuctl", "status", socket, "--registers", "--json")));
    json_object *rows = json_at(status, "/registers", json_type_array);
    json_object *cycles = json_find(rows, "event", "cycles");
    json_object *instructions = json_find(rows, "event", "instructions_user");

    unsigned long cycles_control = strtoul(json_text(cycles, "/control"), nullptr, 16);
    unsigned long instructions_control = strtoul(json_text(instructions, "/control"), nullptr, 16);

    if (guest()->offers & NEEDS_ARM) {
        /* PMEVTYPER: the event's number, and bit 31 to leave out the kernel. */
        check_equal(cycles_control & 0x8000ffff, 0x11);
        check_equal(instructions_control & 0x8000ffff, 0x80000008);
    } else {
        /* PERFEVTSEL: the event's number, then bit 16 for user mode and 17 for the kernel. */
        check_equal(cycles_control & 0x3ffff, guest()->offers & NEEDS_AMD ? 0x30076 : 0x3003c);
        check_equal(instructions_control & 0x3ffff, 0x100c0);
    }
    check(json_number(cycles, "/counter") != json_number(instructions, "/counter"),
          "two events are on one counter");
    check(json_number(cycles, "/count") > json_number(instructions, "/count"), "no cycles");
}

/* It would read nothing or several times the truth, by the group that had the counters. */
SYSTEM_TEST(a_brief_process_has_no_multiplexed_count, NEEDS_EXACT_PMU)
{
    int events = 2 * (guest()->general_counters + 1);
    struct agent *agent = agent_start("-e", instruction_events(events));
    struct worker *brief = worker_start("brief", run_instructions, AMOUNT(1000000));
    struct span span = agent_watch_step(agent, brief);

    check_close(process_rise(span, "cpu_seconds", brief->pid), guest_seconds_of(1e6), 50);
    for (int i = 0; i < events; i++)
        check_equal(
            metrics_count(span.after, "pmu_process_copy%d_total{pid=\"%d\"}", i, brief->pid), 0);
    check_promises(span);
}
