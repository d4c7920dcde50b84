/* Groups that x86's drivers treat specially. */
#include "support/test.h"

constexpr int LOOP = 100000000;

static void run_row(void *row)
{
    model_choose_row(*(unsigned *)row);
    load_instructions(LOOP);
    worker_pause();
}

/* The hardware gives each share in 255ths. */
static void check_topdown(const char *accounting)
{
    static const double retiring[] = {0.4, 0.1}, back_end[] = {0.3, 0.8};
    struct agent *agent =
        agent_start(accounting, "-e", "{slots,topdown-retiring,topdown-be-bound}");
    struct worker *loops[] = {worker_start("row0", run_row, AMOUNT(0)),
                              worker_start("row1", run_row, AMOUNT(1))};
    struct span span = {.before = agent_scrape(agent)};

    for (int i = 0; i < 2; i++)
        worker_resume(loops[i]);
    for (int i = 0; i < 2; i++)
        worker_wait(loops[i]);
    span.after = agent_scrape(agent);
    for (int i = 0; i < 2; i++) {
        double slots = comm_rise(span, "slots", loops[i]->name);

        check_close(slots, guest()->slots_per_cycle * model_rows[i].cycles / 1000 * LOOP, 1);
        check_range(comm_rise(span, "topdown_retiring", loops[i]->name) / slots,
                    retiring[i] - 0.005, retiring[i] + 0.005);
        check_range(comm_rise(span, "topdown_be_bound", loops[i]->name) / slots,
                    back_end[i] - 0.005, back_end[i] + 0.005);
    }
    check_promises(span);
}

SYSTEM_TEST(topdown_metrics_count_beside_their_leader, NEEDS_EXACT_PMU | NEEDS_SLOTS)
{
    check_topdown("--accounting=exact");
}

SYSTEM_TEST(topdown_metrics_stay_exact_in_overflow_accounting, NEEDS_EXACT_PMU | NEEDS_SLOTS)
{
    check_topdown("--accounting=overflow");
}

SYSTEM_TEST(an_event_that_opens_nowhere_is_an_error_with_its_cause, NEEDS_EXACT_PMU | NEEDS_SLOTS)
{
    const char *metric = format("%s/topdown-retiring", guest()->pmu);

    for (const char *const *list = WORDS(format("%s/", metric), format("slots,%s/", metric),
                                         format("{cycles,slots,%s/}", metric));
         *list; list++)
        check_contains(command_errors(command_run(1, "pmu-top", "-e", *list)),
                       "group that slots leads");
    /* Each metric has a single counter. */
    check_contains(command_errors(command_run(
                       1, "pmu-top", "-e", format("{slots,%s/,%s,name=again/}", metric, metric))),
                   "larger than the PMU");
}

/* Six events fit an empty PMU, so the group opens, but the watchdog holds one of the counters. */
SYSTEM_TEST(a_group_that_never_ran_is_absent_however_brief_the_run, NEEDS_EXACT_PMU | NEEDS_AMD)
{
    const char *group =
        "{cycles,instructions,branches,branch-misses,cache-references,cache-misses}";

    for (const char *const *size = WORDS("1000", "50000000"); *size; size++) {
        const char *table = command_errors(
            command_run(0, "pmu-top", "-e", group, "--", "workload", "instructions", *size));
        json_object *report = json_parse(command_output(command_run(
            0, "pmu-top", "--json", "-o-", "-e", group, "--", "workload", "instructions", *size)));

        check_contains(table, "no counter free): cycles, instructions, branches, branch-misses, "
                              "cache-references, cache-misses");
        check(!strchr(table, '~') && !strstr(table, "INSTR"), "%s", table);
        check_equal(json_object_object_length(json_at(report, "/total/counts", json_type_object)),
                    5);
    }
    check_equal(metrics_sum(agent_scrape_now(agent_start("-e", group)), "pmu_event_up"), 0);
}

/* The events take turns at each tick, and the command is over within one or two. */
SYSTEM_TEST(an_event_that_missed_a_brief_command_is_absent_from_its_row, NEEDS_EXACT_PMU)
{
    int events = 2 * guest()->general_counters + 2, absent = 0;
    json_object *report = json_parse(
        command_output(command_run(0, "pmu-top", "--json", "-o-", "-e", instruction_events(events),
                                   "--", "workload", "instructions", "1000")));
    json_object *counts = json_at(report, "/total/counts", json_type_object);

    for (int i = 0; i < events; i++) {
        json_object *count = json_object_object_get(counts, format("copy%d", i));

        absent += !count;
        check(!count || json_object_get_double(count) > 0, "copy%d reads 0", i);
    }
    check_range(absent, 1, events - 1);
}
