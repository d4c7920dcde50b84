/* How far a profile can be trusted. */
#include <inttypes.h>
#include <sys/param.h>

#include "base/log.h"
#include "counter/perf.h"
#include "counter/silence.h"
#include "profile/sampler.h"

static void log_coverage(const struct sampler *sampler)
{
    const struct profile_plan *plan = sampler->plan;
    const char *spec = plan->events[0]->spec;
    uint64_t enabled_ns = 0, running_ns = 0;
    uint64_t missed = 0; /* overflows that the counts imply, and no program saw */
    uint32_t cut_short = 0, silent = 0;

    for (size_t i = 0; i < sampler->groups.count; i++) {
        const struct sample_group *group = &sampler->groups.items[i];
        uint64_t seen = sampler->cpus[group->cpu].overflows;
        struct perf_reading reading = {};

        perf_read(group->fds[0], &reading);
        enabled_ns += reading.enabled_ns;
        running_ns += reading.running_ns;
        cut_short += reading.enabled_ns < sampler->elapsed_ns / 100 * 95;
        silent += plan->frequency && reading.count > INT32_MAX && !seen;
        /* A clock runs on while a hypervisor has the CPU, and through excluded modes. The last
         * overflow of any event may have been on its way. */
        if (plan->period && plan->events[0]->kind != EVENT_CLOCK &&
            reading.count / plan->period > seen + 1)
            missed += reading.count / plan->period - seen;
    }
    if (running_ns < enabled_ns / 100 * 99)
        log_message("%s had a counter for %.0f%% of the time, and counts are not scaled up; "
                    "pmuctl pause frees the agent's counters",
                    spec, 100.0 * (double)running_ns / (double)enabled_ns);
    if (missed)
        log_message("%" PRIu64 " overflows, in scope or not, gave no sample: they came too close "
                    "together, or while a BPF program ran",
                    missed);
    if (silent)
        log_message("%s counted but never interrupted on %u CPUs; try -e cpu-clock", spec, silent);
    if (cut_short)
        log_message("%u CPUs went offline, and were not sampled from then on", cut_short);
}

static bool is_silent(const struct sampler *sampler, uint32_t event)
{
    struct perf_reading reading = {};
    bool has_run = false;

    for (size_t i = 0; i < sampler->groups.count && !reading.count; i++)
        has_run |=
            perf_read(sampler->groups.items[i].fds[event], &reading) == 0 && reading.running_ns;
    return has_run && !reading.count && silence_is_suspect(sampler->plan->events[event]);
}

void sampler_drop_silent_events(const struct sampler *sampler, struct profile_plan *plan)
{
    uint32_t kept = 1;

    if (is_silent(sampler, 0))
        silence_log(plan->events[0]);
    for (uint32_t event = 1; event < plan->event_count; event++) {
        if (is_silent(sampler, event)) {
            silence_log(plan->events[event]);
            continue;
        }
        for (struct stack *stack = sampler->stream.profile->stacks; stack; stack = stack->hh.next)
            stack->counts.window.events[kept] = stack->counts.window.events[event];
        plan->events[kept++] = plan->events[event];
    }
    plan->event_count = kept;
}

void sampler_log_outcome(const struct sampler *sampler)
{
    const struct stream *stream = &sampler->stream;
    struct profile_cpu totals = sampler_totals(sampler);
    uint64_t dropped = stream->profile->dropped_samples;
    uint64_t lost = MIN(totals.lost_samples + dropped, totals.samples);

    log_message("%" PRIu64 " samples in %.1f s, %u distinct stacks; %" PRIu64
                " lost, throttled %" PRIu64 " times",
                (uint64_t)totals.samples - lost, (double)sampler->elapsed_ns / 1e9,
                HASH_COUNT(stream->profile->stacks), lost, stream->throttles);
    if (totals.lost_samples || totals.lost_edges)
        log_message("new stacks came faster than they were read; sample less often, or raise "
                    "--max-stacks");
    if (totals.lost_edges)
        log_message("%" PRIu64 " branch records were lost", (uint64_t)totals.lost_edges);
    if (dropped)
        log_message("there were too many distinct stacks; use --no-stacks or a shorter run");
    if (stream->lost_records > totals.lost_samples + totals.lost_edges)
        log_message("%" PRIu64
                    " notices of mappings and processes were lost, so some functions may "
                    "be unnamed or misnamed",
                    stream->lost_records - (uint64_t)(totals.lost_samples + totals.lost_edges));
    if (stream->throttles)
        log_message("throttling stopped the sampling for %.3f CPU seconds; sample less often, or "
                    "raise kernel.perf_event_max_sample_rate",
                    (double)stream->throttled_ns / 1e9);
    log_coverage(sampler);
}
