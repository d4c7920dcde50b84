/* Hardware counts, against loops of known length and against perf. */
#include "support/test.h"

constexpr int LOOP_COUNT = 3;

#define EVENTS format("--events=cycles:u,instructions:u,%s/name=raw/u", guest()->raw_instructions)

static unsigned loop_lengths[LOOP_COUNT] = {20000000, 40000000, 60000000};

static void start_loops(struct worker *loops[LOOP_COUNT])
{
    for (int i = 0; i < LOOP_COUNT; i++)
        loops[i] = worker_start(format("loop%d", i), run_instructions, &loop_lengths[i]);
}

static void check_loop(int loop, double instructions, double raw_instructions, double cycles)
{
    check_close(instructions, loop_lengths[loop], 0.01);
    check_close(raw_instructions, loop_lengths[loop], 0.01);
    check_close(cycles / instructions, guest()->cycles_per_instruction, 0.01);
}

SYSTEM_TEST(concurrent_loops_read_exactly_in_metrics, NEEDS_EXACT_PMU)
{
    struct agent *agent = agent_start(EVENTS);
    struct worker *loops[LOOP_COUNT];

    start_loops(loops);

    struct span span = {.before = agent_scrape(agent)};

    worker_take_turns(loops, LOOP_COUNT, 2);
    span.after = agent_scrape(agent);
    for (int i = 0; i < LOOP_COUNT; i++)
        check_loop(i, process_rise(span, "instructions_user", loops[i]->pid),
                   process_rise(span, "raw", loops[i]->pid),
                   process_rise(span, "cycles_user", loops[i]->pid));
    check_promises(span);
}

SYSTEM_TEST(concurrent_loops_read_exactly_in_top, NEEDS_EXACT_PMU)
{
    struct worker *loops[LOOP_COUNT];

    start_loops(loops);

    struct command *top = top_start(EVENTS);

    worker_take_turns(loops, LOOP_COUNT, 2);

    json_object *frames = top_finish(top);

    for (int i = 0; i < LOOP_COUNT; i++) {
        json_object *rows = top_rows(frames, "pid", format("%d", loops[i]->pid));

        check_loop(i, top_sum(rows, "instructions_user"), top_sum(rows, "raw"),
                   top_sum(rows, "cycles_user"));
        check_close(1 / json_number(rows, "/0/ratios/ipc_user"), guest()->cycles_per_instruction,
                    0.2);
    }
}

SYSTEM_TEST(perf_stat_agrees_on_concurrent_loops, NEEDS_EXACT_PMU)
{
    struct agent *agent = agent_start(EVENTS);
    struct span span = {.before = agent_scrape(agent)};
    struct command *perfs[LOOP_COUNT];
    const char *names[LOOP_COUNT];

    for (int i = 0; i < LOOP_COUNT; i++) {
        names[i] = unique(format("loop%d", i));
        perfs[i] = command_start(WORDS("perf", "stat", "-x,", "-e", "instructions:u",
                                       workload_named(names[i]), "instructions",
                                       format("%u", loop_lengths[i])),
                                 nullptr);
    }
    for (int i = 0; i < LOOP_COUNT; i++)
        command_expect(perfs[i], 0);
    span.after = agent_scrape(agent);
    for (int i = 0; i < LOOP_COUNT; i++) {
        double counted = comm_rise(span, "instructions_user", names[i]);

        check_close(counted, strtod(command_errors(perfs[i]), nullptr), 0.01);
    }
}

/* Real PMUs count a little over at each interrupt. */
SYSTEM_TEST(any_pmu_counts_a_long_loop, NEEDS_PMU)
{
    struct agent *agent = agent_start("--events=instructions:u");
    struct worker *loop = worker_start("loop", run_instructions, AMOUNT(200000000));
    double instructions = comm_rise(agent_watch_step(agent, loop), "instructions_user", loop->name);

    check_close(instructions, 200e6, 0.1);
}

SYSTEM_TEST(exact_accounting_needs_no_interrupt, NEEDS_EXACT_PMU)
{
    guest_stop_watchdog();

    double interrupts = guest()->offers & NEEDS_MODEL ? model_get("interrupts") : 0;
    struct agent *agent = agent_start(EVENTS);
    struct worker *loop = worker_start("loop", run_instructions, AMOUNT(1500000000));
    struct span span = agent_watch_step(agent, loop);
    double instructions = comm_rise(span, "instructions_user", loop->name);

    check_equal(span_rise(span, "pmu_cpu_overflows_total"), 0);
    if (guest()->offers & NEEDS_MODEL)
        check_equal(model_get("interrupts"), interrupts);
    check_close(instructions, 1.5e9, 0.01);
    check_promises(span);
}

SYSTEM_TEST(default_events_are_counted_or_absent, NEEDS_EXACT_PMU)
{
    struct agent *agent = agent_start();
    struct worker *loop = worker_start("loop", run_instructions, AMOUNT(20000000));
    struct span span = agent_watch_step(agent, loop);
    double cycles = comm_rise(span, "cycles", loop->name);

    check_close(cycles / comm_rise(span, "instructions", loop->name),
                guest()->cycles_per_instruction, 0.1);
    if (guest()->offers & NEEDS_MODEL) {
        check_close(comm_rise(span, "cache_misses", loop->name), cycles / 1000, 0.1);
        return;
    }
    /* Arm's emulated PMU has no cache events. */
    check_equal(metrics_count(span.after, "pmu_comm_cache_misses_total"), 0);
    check_equal(count_lines(command_errors(agent->command), "cache"), 1);
}
