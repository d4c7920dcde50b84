#include "account/periods.h"

#include <sys/param.h>

#include "base/clock.h"

#define SHORTEST_UNSEEN_NS (100 * NS_PER_MS)

constexpr int SHORTEST_HARDWARE_PERIOD = 1000;
constexpr int FIRST_HARDWARE_PERIOD = 2000000;
constexpr int PERIOD_STEP = 8;
constexpr int UNSEEN_PERIODS = 4;
constexpr int ALARM_FACTOR = 4; /* times the interrupts that a second should bring */
constexpr int ALARM_LEAST = 1000;

/* Too short a period makes the kernel throttle a hardware counter, which loses counts. So it is
 * chosen for the rate at full load, and it falls only step by step. */
static void make_safe_for_hardware(const struct watched_cpu *cpu, uint64_t period,
                                   struct period_request *request)
{
    request->events_per_second *= (double)cpu->span_ns / (double)MAX(cpu->busy_ns, NS_PER_MS);
    if (cpu->lost[LOSS_THROTTLED] && period != ENDLESS_PERIOD)
        request->shortest = period * PERIOD_STEP;
    else if (period != LONG_PERIOD && period != ENDLESS_PERIOD)
        request->shortest = MAX(period / PERIOD_STEP, SHORTEST_HARDWARE_PERIOD);
    else
        request->shortest = cpu->busy_ns ? SHORTEST_HARDWARE_PERIOD : FIRST_HARDWARE_PERIOD;
}

/* Zero if the event did not overflow, so that its period falls until it does. What an overflow
 * brought along from earlier drains is left out. */
static double charged_rate(const struct watched_cpu *cpu, uint32_t event)
{
    const struct coverage *coverage = &cpu->coverage[event];
    uint64_t counted = coverage_scale(coverage, coverage->recent.count);

    return 1e9 * (double)MIN(cpu->sums[event], counted) / (double)MAX(cpu->span_ns, 1);
}

/* For an event that did not overflow. A new period starts from nothing, so a rare event would never
 * reach the end of one. And after a very short drain, no overflow was due. */
static bool keeps_quiet_period(const struct watched_cpu *cpu, uint64_t period,
                               const struct period_request *request)
{
    bool is_shortest =
        request->shortest == SHORTEST_HARDWARE_PERIOD && period <= 2 * SHORTEST_HARDWARE_PERIOD;
    bool is_resting =
        period == LONG_PERIOD || period == ENDLESS_PERIOD || period == SOFTWARE_PERIOD;

    return is_shortest || (!is_resting && !cpu->lost[LOSS_THROTTLED] &&
                           (double)cpu->span_ns * request->interrupts_per_second < 2e9);
}

void periods_tune(struct watched_cpu *cpu, const struct cpu_context *context)
{
    struct cpu_counters *counters = &cpu->counters;
    uint32_t events = (uint32_t)__builtin_popcount(cpu->deferred);
    double interrupts = 0;

    mask_for_each (event, counters->interrupting & context->never_interrupt)
        cpu_counters_set_period(counters, event, ENDLESS_PERIOD);
    mask_for_each (event, counters->interrupting & ~context->never_interrupt & ~cpu->deferred)
        cpu_counters_set_period(counters, event,
                                counter_resting_period(counters->plan->events[event]));
    mask_for_each (event, cpu->deferred) {
        bool hardware = counters->plan->hardware & 1U << event;
        double rate = charged_rate(cpu, event);
        struct period_request request = {
            .events_per_second = rate,
            .interrupts_per_second =
                budget_interrupt_rate(events, hardware ? context->sample_limit : NO_SAMPLE_LIMIT),
            .shortest = 1,
            .seed = &cpu->seed,
        };

        if (hardware)
            make_safe_for_hardware(cpu, counters->items[event].period, &request);
        if (cpu->sums[event] || !keeps_quiet_period(cpu, counters->items[event].period, &request))
            cpu_counters_set_period(counters, event, budget_choose_period(&request));
        interrupts += rate / (double)counters->items[event].period;
    }

    struct cpu_record *record = &context->programs.cpus[cpu->id];
    uint64_t alarm = __atomic_load_n(&record->overflows, __ATOMIC_RELAXED) +
                     (uint64_t)(ALARM_FACTOR * interrupts) + ALARM_LEAST;

    __atomic_store_n(&record->overflow_alarm, events ? alarm : 0, __ATOMIC_RELAXED);
}

bool periods_passed_unseen(const struct watched_cpu *cpu, uint32_t event, uint64_t charged)
{
    const struct coverage *coverage = &cpu->coverage[event];
    const struct counter *counter = &cpu->counters.items[event];

    /* The drain began under the period before. */
    return charged <= coverage->total.count - coverage->recent.count &&
           coverage->recent.running_ns >= SHORTEST_UNSEEN_NS &&
           coverage->recent.count / UNSEEN_PERIODS > MAX(counter->period, counter->period_before);
}
