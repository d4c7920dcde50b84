#include "account/cpu.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/kernel.h"
#include "base/log.h"

enum {
    SHORTEST_HARDWARE_PERIOD = 1000,
    FIRST_HARDWARE_PERIOD = 2000000,
    PERIOD_STEP = 8,
    THROTTLING_MARGIN = 16,
    ALARM_FACTOR = 4, /* times the interrupts that a second should bring */
    ALARM_LEAST = 1000,
};

static struct cpu_record *record_of(const struct counted_cpu *cpu,
                                    const struct cpu_context *context)
{
    return &context->programs.cpus[cpu->id];
}

/* For what the CPU may be writing. */
static uint64_t peek(const __u64 *word)
{
    return __atomic_load_n(word, __ATOMIC_RELAXED);
}

static struct switch_timing peek_timing(const struct cpu_record *record)
{
    return *(const volatile struct switch_timing *)&record->timing;
}

static void read_coverage(struct counted_cpu *cpu, const struct cpu_context *context)
{
    mask_for_each (event, cpu->counters.open) {
        struct perf_reading reading = record_of(cpu, context)->readings[event];

        if (!context->programs.flush_reads_times &&
            perf_read(cpu->counters.items[event].fd, &reading) < 0)
            reading = (struct perf_reading){0};
        coverage_update(&cpu->coverage[event], reading);
    }
}

static uint32_t choose_deferred(const struct counted_cpu *cpu, const struct cpu_context *context)
{
    enum accounting mode = context->settings->accounting;
    bool overflow =
        mode == ACCOUNTING_OVERFLOW || (mode == ACCOUNTING_AUTO && cpu->budget.exceeded);

    return overflow ? cpu->counters.interrupting & ~context->never_interrupt : 0;
}

/* Tells the programs which events to read, and when. */
static int send_flush(struct counted_cpu *cpu, const struct cpu_context *context, uint32_t counted,
                      bool swap_banks)
{
    uint32_t deferred = choose_deferred(cpu, context) & counted;
    struct flush_request request = {cpu->id, counted, counted & ~deferred, swap_banks};
    int result = programs_flush(&context->programs, &request, &cpu->online);

    if (result == 0)
        cpu->deferred = deferred;
    cpu->was_ever_online |= cpu->online;
    return result;
}

/* Too short a period makes the kernel throttle a hardware counter, which loses counts. So it is
 * chosen for the rate at full load, and it falls only step by step. */
static void make_safe_for_hardware(const struct counted_cpu *cpu, uint64_t period,
                                   uint64_t sample_limit, struct period_request *request)
{
    request->interrupts_per_second =
        MIN(request->interrupts_per_second, (double)sample_limit / THROTTLING_MARGIN);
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
static double charged_rate(const struct counted_cpu *cpu, uint32_t event)
{
    const struct coverage *coverage = &cpu->coverage[event];
    uint64_t counted = coverage_scale(coverage, coverage->recent.count);

    return 1e9 * (double)MIN(cpu->sums[event], counted) / (double)MAX(cpu->span_ns, 1);
}

static void tune_periods(struct counted_cpu *cpu, const struct cpu_context *context)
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
        double rate = charged_rate(cpu, event);
        struct period_request request = {
            .events_per_second = rate,
            .interrupts_per_second = budget_interrupt_rate(events),
            .shortest = 1,
            .seed = &cpu->seed,
        };

        if (counters->plan->events[event]->kind == EVENT_HARDWARE)
            make_safe_for_hardware(cpu, counters->items[event].period, context->sample_limit,
                                   &request);
        /* A new period starts from nothing, so a rare event would never reach the end of one. */
        if (cpu->sums[event] || request.shortest != SHORTEST_HARDWARE_PERIOD ||
            counters->items[event].period > 2 * SHORTEST_HARDWARE_PERIOD)
            cpu_counters_set_period(counters, event, budget_choose_period(&request));
        interrupts += rate / (double)counters->items[event].period;
    }

    struct cpu_record *record = record_of(cpu, context);
    uint64_t alarm = peek(&record->overflows) + (uint64_t)(ALARM_FACTOR * interrupts) + ALARM_LEAST;

    __atomic_store_n(&record->overflow_alarm, events ? alarm : 0, __ATOMIC_RELAXED);
}

/* The programs must let go of the old counters first, or a new one's reading would be taken for
 * the old one's. */
static int replace_counters(struct counted_cpu *cpu, const struct cpu_context *context,
                            struct error *error)
{
    int result = send_flush(cpu, context, 0, false);

    if (result < 0)
        return kernel_explain(result, "run", error);
    cpu_counters_close(&cpu->counters);
    memset(cpu->coverage, 0, sizeof(cpu->coverage));
    if (!cpu->online)
        return 0;
    if ((result = cpu_counters_open(&cpu->counters, error)) < 0)
        return result;
    if (cpu->counters.open && (result = send_flush(cpu, context, cpu->counters.open, false)) < 0) {
        cpu_counters_close(&cpu->counters);
        return kernel_explain(result, "run", error);
    }
    if (!cpu->online) {
        cpu_counters_close(&cpu->counters);
        return 0;
    }
    read_coverage(cpu, context);
    for (uint32_t event = 0; event < TASK_EVENT_LIMIT; event++)
        cpu->coverage[event].recent = (struct perf_reading){0};
    cpu->wants_counters = false;
    return 0;
}

int cpu_start(struct counted_cpu *cpu, const struct cpu_context *context, struct error *error)
{
    cpu->wants_counters = true;
    cpu->seed = cpu->id ^ (unsigned int)clock_now_ns();

    int result = replace_counters(cpu, context, error);

    cpu->flushed_ns = cpu->budget.judged_ns = clock_now_ns();
    tune_periods(cpu, context);
    return result;
}

bool cpu_needs_flush(const struct counted_cpu *cpu, const struct cpu_context *context)
{
    const struct cpu_record *record = record_of(cpu, context);
    uint32_t running = __atomic_load_n(&record->running, __ATOMIC_RELAXED);

    return peek(&record->switches) != cpu->switches || peek(&record->overflows) != cpu->overflows ||
           (cpu->online && running != fixed_record_index(record->owner, FIXED_IDLE));
}

static void check_coverage(struct counted_cpu *cpu)
{
    bool short_of_time = false;

    mask_for_each (event, cpu->counters.open) {
        const struct coverage *coverage = &cpu->coverage[event];

        cpu->estimated |= coverage_is_partial(coverage);
        cpu->lost[LOSS_NOT_SCHEDULED] +=
            coverage->recent.enabled_ns && !coverage->recent.running_ns;
        short_of_time |= coverage->recent.enabled_ns < cpu->span_ns - cpu->span_ns / 128;
        if (coverage_is_starved(coverage) && cpu->counters.grouped & 1U << event) {
            cpu->counters.separated |= 1U << event;
            cpu->wants_counters = true;
        }
    }
    if (cpu_counters_take_throttled(&cpu->counters)) {
        cpu->lost[LOSS_THROTTLED]++;
        cpu->estimated = true;
    }

    bool stopped = cpu->counters.open ? short_of_time && cpu_counters_are_dead(&cpu->counters)
                                      : cpu->wants_counters && cpu->counters.plan->count;

    if (stopped) {
        cpu->lost[LOSS_COUNTER_STOPPED]++;
        cpu->estimated = cpu->wants_counters = true;
    }
}

static void measure_cost(struct counted_cpu *cpu, const struct switch_timing *timing,
                         uint64_t switches, uint64_t overflows, uint64_t call_ns)
{
    int64_t sampled_ns =
        timing->read_ns - cpu->timing.read_ns + timing->rest_ns - cpu->timing.rest_ns;

    cpu->new_overflows = overflows - cpu->overflows;
    cpu->overhead_ns = (sampled_ns > 0 ? (uint64_t)sampled_ns * TIMED_SWITCH_PERIOD : 0) +
                       (switches - cpu->switches + cpu->new_overflows) * call_ns;
    cpu->timing = *timing;
    cpu->switches = switches;
    cpu->overflows = overflows;
}

void cpu_flush(struct counted_cpu *cpu, const struct cpu_context *context)
{
    const struct cpu_record *record = record_of(cpu, context);
    struct switch_timing timing = peek_timing(record);
    uint64_t switches = peek(&record->switches), overflows = peek(&record->overflows);
    bool was_deferring = cpu->deferred;

    budget_judge(&cpu->budget, context->settings->budget, clock_now_ns(), switches, &timing);
    /* If this fails, the bank stays open for the next drain. */
    cpu->flushed = send_flush(cpu, context, cpu->counters.open, true) == 0;
    if (!cpu->flushed)
        return;

    uint64_t now_ns = clock_now_ns();

    cpu->span_ns = now_ns - cpu->flushed_ns;
    cpu->flushed_ns = now_ns;
    cpu->estimated = was_deferring;
    cpu->busy_ns = 0;
    memset(cpu->sums, 0, sizeof(cpu->sums));
    memset(cpu->lost, 0, sizeof(cpu->lost));
    cpu->lost[LOSS_RECORDS_FULL] = record->closed.unrecorded_stints;
    cpu->lost[LOSS_MISSED_SWITCH] = record->closed.missed_switches;
    cpu->lost[LOSS_READ_FAILED] = record->closed.failed_reads;
    measure_cost(cpu, &timing, switches, overflows, context->programs.call_ns);
    read_coverage(cpu, context);
    check_coverage(cpu);
}

void cpu_pause(struct counted_cpu *cpu, const struct cpu_context *context, bool paused)
{
    cpu->counters.without_hardware = paused;
    cpu->wants_counters = true;
    cpu_maintain(cpu, context);
}

void cpu_maintain(struct counted_cpu *cpu, const struct cpu_context *context)
{
    struct error error;

    if (cpu->wants_counters || !cpu->online) {
        cpu->wants_counters = true;

        bool failed = replace_counters(cpu, context, &error) < 0;

        if (failed && !cpu->complained)
            log_message("CPU %u: %s; trying again at each drain", cpu->id, error.text);
        cpu->complained = failed;
    }
    /* Records are free again, which a task that never switches would not find out. */
    if (__atomic_load_n(&record_of(cpu, context)->open.unrecorded_stints, __ATOMIC_RELAXED))
        send_flush(cpu, context, cpu->counters.open, false);
    tune_periods(cpu, context);
}

uint32_t cpu_events_up(const struct counted_cpu *cpu)
{
    uint32_t up = 0;

    mask_for_each (event, cpu->counters.open)
        if (cpu->coverage[event].has_run && !coverage_is_starved(&cpu->coverage[event]))
            up |= 1U << event;
    return up;
}
