/* Processes that take turns on one x86 CPU, each with its own known rates. */
#include <sched.h>

#include "support/test.h"

constexpr int PROCESS_COUNT = 3;
constexpr int TURN = 500000; /* instructions */

static const char EVENTS[] = "--events=instructions:u,cycles:u,cache-misses:u";

static struct turn_taker {
    unsigned row, instructions;
} turn_takers[PROCESS_COUNT] = {{0, 300000000}, {1, 200000000}, {2, 400000000}};

static void take_turns(void *argument)
{
    const struct turn_taker *taker = argument;

    model_choose_row(taker->row);
    for (unsigned done = 0; done < taker->instructions; done += TURN) {
        load_instructions(TURN);
        sched_yield();
    }
    worker_pause();
}

static void start_all(struct worker *workers[PROCESS_COUNT])
{
    for (int i = 0; i < PROCESS_COUNT; i++)
        workers[i] = worker_start(format("row%d", i), take_turns, &turn_takers[i]);
}

static void check_counts(int process, double instructions, double cycles, double cache_misses)
{
    const struct model_rates *rates = &model_rows[turn_takers[process].row];
    double thousands = turn_takers[process].instructions / 1000.0;

    check_close(instructions, 1000 * thousands, 0.1);
    check_close(cycles, rates->cycles * thousands, 0.1);
    check_close(cache_misses, rates->cache_misses * thousands, 0.1);
}

static void check_agent(void)
{
    struct agent *agent = agent_start(EVENTS);
    struct worker *workers[PROCESS_COUNT];

    start_all(workers);

    struct span span = {.before = agent_scrape(agent)};

    worker_take_turns(workers, PROCESS_COUNT, 100);
    span.after = agent_scrape(agent);
    for (int i = 0; i < PROCESS_COUNT; i++) {
        check_counts(i, process_rise(span, "instructions_user", workers[i]->pid),
                     process_rise(span, "cycles_user", workers[i]->pid),
                     process_rise(span, "cache_misses_user", workers[i]->pid));
        check_equal(process_rise(span, "estimated_seconds", workers[i]->pid), 0);
    }
    check_promises(span);
}

static void check_top(void)
{
    struct worker *workers[PROCESS_COUNT];

    start_all(workers);

    struct command *top = top_start(EVENTS);

    worker_take_turns(workers, PROCESS_COUNT, 100);

    json_object *frames = top_finish(top);

    for (int i = 0; i < PROCESS_COUNT; i++) {
        json_object *rows = top_rows(frames, "pid", format("%d", workers[i]->pid));

        check_counts(i, top_sum(rows, "instructions_user"), top_sum(rows, "cycles_user"),
                     top_sum(rows, "cache_misses_user"));
    }
}

SYSTEM_TEST(interleaved_processes_get_their_own_counts_in_metrics, NEEDS_EXACT_PMU | NEEDS_MODEL)
{
    check_agent();
}

SYSTEM_TEST(interleaved_processes_get_their_own_counts_in_top, NEEDS_EXACT_PMU | NEEDS_MODEL)
{
    check_top();
}

/* Everything runs on the one CPU, since the model would count the other's instructions too. */
SYSTEM_TEST(interleaved_processes_get_their_own_counts_on_an_e_core, NEEDS_HYBRID | NEEDS_TWO_CPUS)
{
    machine_pin(1);
    check_agent();
}
