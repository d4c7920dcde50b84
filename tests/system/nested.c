/* Overflow NMIs that land inside the switch and flush programs. The model has an event for each,
 * which counts only while that program runs. */
#include <sched.h>

#include "counter/perf.h"
#include "support/test.h"

constexpr int TURN = 200000; /* instructions */
constexpr int LEAST_NMIS = 2000;
constexpr int WITNESS_PERIOD = 100000007; /* for exact accounting, which raises no NMI itself */

static const struct program_event {
    const char *name, *landings;
    uint64_t code;
} program_events[] = {
    {"in_switch", "interrupts_in_switch", 0x01fe},
    {"in_flush", "interrupts_in_request", 0x02fe},
};

struct shared {
    volatile bool enough;
    double instructions[2];
};

static struct shared *shared;

static void take_turns(void *row)
{
    model_choose_row(*(unsigned *)row);
    while (!shared->enough) {
        load_instructions(TURN);
        sched_yield();
        shared->instructions[*(unsigned *)row] += TURN;
    }
    worker_pause();
}

/* A counter of the test's own, which interrupts unless the period is 0. */
static int open_witness(const struct program_event *event, uint64_t period)
{
    struct perf_event_attr attr = {.size = sizeof(attr),
                                   .type = PERF_TYPE_RAW,
                                   .config = event->code,
                                   .sample_period = period};

    return sandbox_keep_fd(perf_open_attr(&attr, -1, 0, -1));
}

static double witnessed(int fd)
{
    uint64_t count;

    check_call(read(fd, &count, sizeof(count)));
    return (double)count;
}

/* Runs two processes until enough NMIs have landed in the program, and checks the promises on the
 * way. The event's total must be the witness's, within `percent`. */
static struct span watch_landings(const struct program_event *event, bool is_exact,
                                  struct worker *workers[2], double percent)
{
    static unsigned rows[] = {0, 1};

    /* Slow NMIs would make the kernel lower its sample limit, which is not the subject here. */
    override_setting("/proc/sys/kernel/perf_event_max_sample_rate", "100000");
    override_setting("/proc/sys/kernel/perf_cpu_time_max_percent", "0");
    model_set("watches_programs", "Y");
    shared = sandbox_share(sizeof(*shared));

    int witness = open_witness(event, is_exact ? WITNESS_PERIOD : 0);
    struct agent *agent = agent_start(is_exact ? "--accounting=exact" : "--accounting=overflow",
                                      "--interval=1ms", "-e", "instructions:u,cycles:u", "-e",
                                      format("r%lx/name=%s/", event->code, event->name));

    for (int i = 0; i < 2; i++)
        workers[i] = worker_start(format("turns%d", i), take_turns, &rows[i]);
    sleep_ms(2); /* for a drain */

    struct span span = {.before = agent_scrape_now(agent)};
    double landed = model_get(event->landings), counted = witnessed(witness);

    for (int i = 0; i < 2; i++)
        worker_resume(workers[i]);
    wait_until((check_promises((struct span){agent->last_scrape, agent_scrape(agent)}),
                model_get(event->landings) - landed >= LEAST_NMIS),
               "only %.0f NMIs landed in the program", model_get(event->landings) - landed);
    shared->enough = true;
    for (int i = 0; i < 2; i++)
        worker_wait(workers[i]);
    sleep_ms(2);
    span.after = agent_scrape_now(agent);
    counted = witnessed(witness) - counted;
    printf("             %.0f NMIs landed %s\n", model_get(event->landings) - landed, event->name);

    check_promises(span);
    check_close(span_rise(span, "pmu_cpu_%s_total", event->name), counted, percent);
    check_equal(span_rise(span, "pmu_agent_lost_total"), 0);
    for (int i = 0; i < 2; i++) {
        check_close(comm_rise(span, "cpu_seconds", workers[i]->name), workers[i]->used.cpu_seconds,
                    0.01);
        check_equal(comm_rise(span, "context_switches", workers[i]->name),
                    workers[i]->used.context_switches);
    }
    return span;
}

static void check_exact(const struct program_event *event)
{
    struct worker *workers[2];
    struct span span = watch_landings(event, true, workers, 0.5);

    for (int i = 0; i < 2; i++) {
        check_close(comm_rise(span, "instructions_user", workers[i]->name), shared->instructions[i],
                    0.05);
        check_close(comm_rise(span, "cycles_user", workers[i]->name),
                    shared->instructions[i] * model_rows[i].cycles / 1000, 0.05);
    }
}

SYSTEM_TEST(nmis_inside_the_switch_program_break_no_promise, NEEDS_EXACT_PMU | NEEDS_MODEL)
{
    check_exact(&program_events[0]);
}

SYSTEM_TEST(nmis_inside_the_flush_program_break_no_promise, NEEDS_EXACT_PMU | NEEDS_MODEL)
{
    check_exact(&program_events[1]);
}

/* These NMIs run the overflow program, which finds the CPU's record busy. */
SYSTEM_TEST(overflows_inside_the_switch_program_break_no_promise, NEEDS_EXACT_PMU | NEEDS_MODEL)
{
    watch_landings(&program_events[0], false, (struct worker *[2]){}, 0.5);
}
