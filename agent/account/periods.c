#include "account/periods.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/clock.h"

#define SHORTEST_UNSEEN_NS (100 * NS_PER_MS)

/* A share's standard error after ten seconds is then at most 0.8 points. */
constexpr int INTERRUPTS_PER_EVENT = 400;
constexpr int INTERRUPTS_PER_CPU = 1600;
constexpr int THROTTLING_MARGIN = 16;
constexpr int SMALLEST_PRIME_PERIOD = 32; /* smaller ones divide the length of too many loops */
constexpr int LONGEST_PERIOD = 1 << 30;
constexpr int SHORTEST_HARDWARE_PERIOD = 1000;
constexpr int FIRST_HARDWARE_PERIOD = 2000000;
constexpr int PERIOD_STEP = 8;
constexpr int UNSEEN_PERIODS = 4;
constexpr int ALARM_FACTOR = 4; /* times the interrupts that a second should bring */
constexpr int ALARM_LEAST = 1000;

static bool is_prime(uint32_t odd)
{
    for (uint32_t divisor = 3; divisor * divisor <= odd; divisor += 2)
        if (odd % divisor == 0)
            return false;
    return true;
}

uint64_t periods_choose(const struct period_request *request)
{
    double ideal = request->events_per_second / request->interrupts_per_second;

    ideal = fmin(fmax(ideal, (double)request->shortest), LONGEST_PERIOD);
    if (ideal < SMALLEST_PRIME_PERIOD)
        return 1;

    uint32_t period = (uint32_t)(ideal * (1 + 0.25 * rand_r(request->seed) / RAND_MAX)) | 1;

    while (!is_prime(period))
        period += 2;
    return period;
}

double periods_interrupt_rate(uint32_t events, uint64_t sample_limit)
{
    return fmin(fmin(INTERRUPTS_PER_EVENT, (double)INTERRUPTS_PER_CPU / events),
                (double)sample_limit / THROTTLING_MARGIN);
}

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
    bool is_untuned =
        period == LONG_PERIOD || period == ENDLESS_PERIOD || period == SOFTWARE_PERIOD;

    return is_shortest || (!is_untuned && !cpu->lost[LOSS_THROTTLED] &&
                           (double)cpu->span_ns * request->interrupts_per_second < 2e9);
}

void periods_tune(struct watched_cpu *cpu, const struct cpu_context *context)
{
    struct cpu_counters *counters = &cpu->counters;
    uint32_t events = (uint32_t)__builtin_popcount(cpu->deferred);
    double interrupts = 0;

    mask_for_each (event, counters->interrupting & context->never_interrupt)
        cpu_counters_set_period(counters, event, ENDLESS_PERIOD);
    mask_for_each (event, cpu->deferred) {
        bool hardware = counters->plan->hardware & 1U << event;
        double rate = charged_rate(cpu, event);
        struct period_request request = {
            .events_per_second = rate,
            .interrupts_per_second =
                periods_interrupt_rate(events, hardware ? context->sample_limit : NO_SAMPLE_LIMIT),
            .shortest = 1,
            .seed = &cpu->seed,
        };

        if (hardware)
            make_safe_for_hardware(cpu, counters->items[event].period, &request);
        if (cpu->sums[event] || !keeps_quiet_period(cpu, counters->items[event].period, &request))
            cpu_counters_set_period(counters, event, periods_choose(&request));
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
