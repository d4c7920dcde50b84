#include "account/cpu.h"

#include <errno.h>
#include <string.h>

#include "account/periods.h"
#include "base/clock.h"
#include "base/kernel.h"
#include "base/log.h"

static struct cpu_record *record_of(const struct watched_cpu *cpu,
                                    const struct cpu_context *context)
{
    return &context->programs.cpus[cpu->id];
}

/* Reads a word that the CPU may be writing. */
static uint64_t peek(const __u64 *word)
{
    return __atomic_load_n(word, __ATOMIC_RELAXED);
}

static struct cpu_activity peek_activity(const struct cpu_record *record)
{
    return (struct cpu_activity){peek(&record->stints), peek(&record->sample_readings),
                                 peek(&record->overflows),
                                 *(const volatile struct program_timing *)&record->timing};
}

static void read_coverage(struct watched_cpu *cpu, const struct cpu_context *context)
{
    mask_for_each (event, cpu->counters.open) {
        struct perf_reading reading = record_of(cpu, context)->readings[event];

        if (!context->programs.flush_reads_times &&
            perf_read(cpu->counters.items[event].fd, &reading) < 0)
            reading = (struct perf_reading){};
        coverage_update(&cpu->coverage[event], reading);
    }
}

/* Tells the programs which events to read, and when. */
static int send_flush(struct watched_cpu *cpu, const struct cpu_context *context,
                      uint32_t open_events, bool swap_banks)
{
    uint32_t deferred = cpu->counters.interrupting & ~context->never_interrupt & open_events;
    struct flush_request request = {
        .cpu = cpu->id,
        .open_events = open_events,
        .exact = open_events & ~deferred,
        .abandoned = cpu->abandoned,
        .swap_banks = swap_banks,
        .sampling = budget_sampling(&cpu->budget),
        .stint_alarm = open_events ? budget_alarm(&cpu->budget) : 0,
    };
    int result = programs_flush(&context->programs, &request, &cpu->online);

    if (result == 0) {
        cpu->deferred = deferred;
        cpu->ever_deferred |= deferred;
        cpu->abandoned = 0;
    }
    cpu->was_ever_online |= cpu->online;
    return result;
}

/* The programs must let go of the old counters first, or a new one's reading would be taken for
 * the old one's. */
static int replace_counters(struct watched_cpu *cpu, const struct cpu_context *context,
                            struct error *error)
{
    int result = send_flush(cpu, context, 0, false);

    if (result < 0)
        return kernel_explain(result, "run", error);
    cpu_counters_close(&cpu->counters);
    memset(cpu->coverage, 0, sizeof(cpu->coverage));
    if (!cpu->online)
        return 0;
    cpu->time_suspended_ns = UINT64_MAX;
    clock_notice_suspend(&cpu->time_suspended_ns);
    if ((result = cpu_counters_open(&cpu->counters, error)) < 0)
        return result;
    if (cpu->counters.open)
        result = send_flush(cpu, context, cpu->counters.open, false);
    cpu->wants_counters = result < 0 || !cpu->online;
    if (cpu->wants_counters)
        cpu_counters_close(&cpu->counters);
    read_coverage(cpu, context);
    for (uint32_t event = 0; event < TASK_EVENT_LIMIT; event++)
        cpu->coverage[event].recent = (struct perf_reading){};
    return result < 0 ? kernel_explain(result, "run", error) : 0;
}

int cpu_start(struct watched_cpu *cpu, const struct cpu_context *context, struct error *error)
{
    cpu->wants_counters = true;
    cpu->seed = cpu->id ^ (unsigned int)clock_now_ns();

    record_of(cpu, context)->random = cpu->seed;
    cpu->budget.share =
        context->settings->accounting == ACCOUNTING_AUTO ? context->settings->budget : 0;

    int result = replace_counters(cpu, context, error);

    cpu->flushed_ns = cpu->budget.judged_ns = clock_now_ns();
    periods_tune(cpu, context);
    return result;
}

bool cpu_needs_flush(const struct watched_cpu *cpu, const struct cpu_context *context)
{
    const struct cpu_record *record = record_of(cpu, context);
    uint32_t running = __atomic_load_n(&record->running, __ATOMIC_RELAXED);

    return peek(&record->stints) != cpu->activity.stints ||
           peek(&record->overflows) != cpu->activity.overflows ||
           (cpu->online && running != fixed_record_index(record->bank_id, FIXED_IDLE));
}

static void check_coverage(struct watched_cpu *cpu)
{
    bool short_of_time = false;

    mask_for_each (event, cpu->counters.open) {
        const struct coverage *coverage = &cpu->coverage[event];

        cpu->multiplexed |= coverage_is_partial(coverage) ? 1U << event : 0;
        cpu->lost[LOSS_NOT_SCHEDULED] +=
            coverage->recent.enabled_ns && !coverage->recent.running_ns;
        short_of_time |= coverage->recent.enabled_ns < cpu->span_ns - cpu->span_ns / 128;
        if (coverage_is_starved(coverage) && cpu->counters.grouped & 1U << event) {
            cpu->counters.separated |= 1U << event;
            cpu->wants_counters = true;
        }
    }
    cpu->incomplete |= cpu->multiplexed;
    if (cpu_counters_take_throttled(&cpu->counters)) {
        cpu->lost[LOSS_THROTTLED]++;
        cpu->estimated = true;
    }

    bool stopped = cpu->counters.open ? short_of_time && cpu_counters_are_dead(&cpu->counters)
                                      : cpu->wants_counters && cpu->counters.plan->count;
    uint32_t hardware = cpu->counters.open & cpu->counters.plan->hardware;

    /* A suspend takes the other CPUs offline. The first just loses what its registers held, and
     * x86's driver neither notices nor sets them again. */
    if (hardware && clock_notice_suspend(&cpu->time_suspended_ns) && !stopped) {
        cpu->garbled = hardware;
        stopped = true;
    }
    if (stopped) {
        cpu->lost[LOSS_COUNTER_STOPPED]++;
        cpu->wants_counters = true;
    }
    if (stopped || cpu->lost[LOSS_COUNTER_JUMPED])
        cpu->incomplete = UINT32_MAX;
    cpu->estimated |= cpu->incomplete != 0;
}

/* Gives up overflow accounting if its interrupts do not come, and drops what they left uncharged.
 */
static void check_overflows(struct watched_cpu *cpu, const struct cpu_record *record,
                            uint32_t was_deferred)
{
    mask_for_each (event, was_deferred & cpu->deferred & cpu->counters.plan->hardware)
        if (periods_passed_unseen(cpu, event, peek(&record->last_events[event])))
            cpu->abandoned |= 1U << event;
    if (!cpu->abandoned)
        return;
    cpu->lost[LOSS_MISSED_OVERFLOW]++;
    cpu->incomplete |= cpu->abandoned;
    cpu->counters.avoids_interrupts = cpu->wants_counters = true;
}

/* The flush reads once, and once more for the times. A sample has paid for the first. */
static uint64_t readings_in(const struct watched_cpu *cpu, const struct cpu_activity *now)
{
    if (cpu->sampled)
        return now->sample_readings - cpu->activity.sample_readings + 1;
    return cpu->counters.open & ~cpu->deferred ? cpu->stints + 1 : 0;
}

static void measure_cost(struct watched_cpu *cpu, const struct cpu_activity *now, uint64_t call_ns)
{
    const struct counter_plan *plan = cpu->counters.plan;
    int64_t timed_ns = now->timing.switches_ns - cpu->activity.timing.switches_ns;
    uint64_t overflow_ns = call_ns + (cpu->deferred & plan->hardware ? plan->interrupt_ns : 0);

    cpu->stints = now->stints - cpu->activity.stints + 1;
    cpu->new_overflows = now->overflows - cpu->activity.overflows;
    cpu->overhead_ns = (timed_ns > 0 ? (uint64_t)timed_ns * TIMED_SWITCH_PERIOD : 0) +
                       cpu->stints * call_ns + cpu->new_overflows * overflow_ns +
                       (uint64_t)((double)readings_in(cpu, now) * cpu->budget.reading_ns);
    cpu->activity = *now;
}

void cpu_flush(struct watched_cpu *cpu, const struct cpu_context *context)
{
    const struct cpu_record *record = record_of(cpu, context);
    /* Before the flush, so that whatever is in the next bank makes the CPU need the next one. */
    struct cpu_activity now = peek_activity(record);
    uint32_t was_deferred = cpu->ever_deferred;

    cpu->sampled = peek(&record->sampling.spacing_ns) && cpu->counters.open;
    budget_learn_price(&cpu->budget, now.timing.readings - cpu->activity.timing.readings,
                       now.timing.readings_ns - cpu->activity.timing.readings_ns);
    budget_judge(&cpu->budget, clock_now_ns(), now.stints);
    /* If this fails, the bank stays open for the next drain. */
    cpu->flushed = send_flush(cpu, context, cpu->counters.open, true) == 0;
    if (!cpu->flushed)
        return;

    uint64_t now_ns = clock_now_ns();

    cpu->span_ns = now_ns - cpu->flushed_ns;
    cpu->flushed_ns = now_ns;
    cpu->ever_deferred = cpu->deferred;
    cpu->estimated = was_deferred || cpu->sampled;
    cpu->incomplete = cpu->multiplexed = cpu->garbled = 0;
    cpu->busy_ns = cpu->unexplained_ns = 0;
    memset(cpu->sums, 0, sizeof(cpu->sums));
    memset(cpu->lost, 0, sizeof(cpu->lost));
    cpu->lost[LOSS_RECORDS_FULL] = record->closed.unrecorded_stints;
    cpu->lost[LOSS_MISSED_SWITCH] = record->closed.missed_switches;
    cpu->lost[LOSS_READ_FAILED] = record->closed.failed_reads;
    cpu->lost[LOSS_COUNTER_JUMPED] = record->closed.jumped_reads;
    /* The CPU may have come online and gone offline since the last drain. */
    cpu->was_ever_online |= peek(&record->stints) > 0;
    measure_cost(cpu, &now, context->programs.call_ns);
    read_coverage(cpu, context);
    check_overflows(cpu, record, was_deferred);
    check_coverage(cpu);
}

void cpu_relabel(struct watched_cpu *cpu, const struct cpu_context *context,
                 uint64_t process_started_ns)
{
    uint32_t running = __atomic_load_n(&record_of(cpu, context)->running, __ATOMIC_RELAXED);

    if (peek(&programs_record(&context->programs, running)->process_started_ns) ==
        process_started_ns)
        send_flush(cpu, context, cpu->counters.open, false);
}

void cpu_reopen(struct watched_cpu *cpu, const struct cpu_context *context)
{
    cpu->wants_counters = true;
    cpu_maintain(cpu, context);
}

void cpu_maintain(struct watched_cpu *cpu, const struct cpu_context *context)
{
    struct error error;

    if (cpu->wants_counters || !cpu->online) {
        cpu->wants_counters = true;

        bool failed = replace_counters(cpu, context, &error) < 0;

        if (failed && !cpu->complained)
            log_message("CPU %u: %s; trying again at each drain", cpu->id, error.text);
        cpu->complained = failed;
    }
    /* A task that got no record tries again only at a switch or a flush, and may never switch. */
    if (__atomic_load_n(&record_of(cpu, context)->open.unrecorded_stints, __ATOMIC_RELAXED))
        send_flush(cpu, context, cpu->counters.open, false);
    periods_tune(cpu, context);
}

uint32_t cpu_events_up(const struct watched_cpu *cpu)
{
    uint32_t up = 0;

    mask_for_each (event, cpu->counters.open)
        if (coverage_is_up(&cpu->coverage[event]))
            up |= 1U << event;
    return up;
}
