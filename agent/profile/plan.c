#include "profile/plan.h"

#include <errno.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "counter/perf.h"
#include "counter/topology.h"

constexpr int DEFAULT_HZ = 999; /* out of step with anything that runs each millisecond */
constexpr int SHORTEST_CLOCK_PERIOD = 10000;
constexpr int BASE_STACKS = 16384;
constexpr int STACKS_PER_CPU = 1024;
constexpr int MOST_STACKS = 1 << 22;

#define refuse(error, ...) error_set(error, EINVAL, __VA_ARGS__)

static int check_rate(const struct sampling_settings *settings, struct error *error)
{
    char text[32];

    if (settings->period != NOT_GIVEN && settings->frequency != NOT_GIVEN)
        return refuse(error, "give a period (-c) or a frequency (-F), not both");
    if (!settings->period || !settings->frequency)
        return refuse(error, "%s with no period never overflows; give -c or -F a number above 0",
                      settings->with.count ? "a timebase" : "an event");
    if (settings->frequency != NOT_GIVEN &&
        file_read(text, sizeof(text), PERF_SAMPLE_LIMIT_PATH) == 0 &&
        settings->frequency > strtoull(text, nullptr, 10))
        return refuse(error, "-F: the kernel allows at most %s Hz (" PERF_SAMPLE_LIMIT_PATH ")",
                      text);
    return 0;
}

static int choose_cpus(struct profile_plan *plan, const char *list, struct error *error)
{
    int result = topology_read_cpus(&plan->online, "online", error);

    plan->cpus = plan->online;
    if (result < 0 || !list)
        return result;
    if (cpu_list_parse(&plan->cpus, list, error) < 0) {
        error_prefix(error, "--cpus");
        return -EINVAL;
    }
    cpu_list_for_each (cpu, &plan->cpus)
        if (!cpu_list_has(&plan->online, cpu))
            return refuse(error, "--cpus: CPU %u is not online", cpu);
    return cpu_list_count(&plan->cpus) ? 0 : refuse(error, "--cpus: the list is empty");
}

/* A PMU may count and yet have no interrupt. */
static bool can_sample_cycles(const struct cpu_list *cpus)
{
    CLEANUP(event_list_destroy) struct event_list list = {};
    uint32_t cpu = cpu_list_next(cpus, 0);
    struct error ignored;

    if (event_list_parse_for(EVENTS_SAMPLED, &list, (const char *[]){"cycles"}, 1, &ignored) < 0)
        return false;

    const struct event_encoding *encoding = event_encoding_on(list.items, cpu);
    CLEANUP(closep)
    int fd = encoding ? perf_open(list.items, encoding, (int)cpu, -1, INT32_MAX) : -1;

    return fd >= 0;
}

static int choose_event(struct profile_plan *plan, const struct sampling_settings *settings,
                        struct error *error)
{
    struct option_strings texts = settings->events;

    if (!texts.count)
        texts.items[texts.count++] =
            settings->branches || can_sample_cycles(&plan->cpus) ? "cycles" : "cpu-clock";
    if (event_list_parse_for(EVENTS_SAMPLED, &plan->sampled, texts.items, texts.count, error) < 0)
        return -EINVAL;
    if (plan->sampled.count != 1)
        return refuse(error, "-e names %zu events; sample one, and read the others with --with",
                      plan->sampled.count);

    const struct event *event = plan->events[plan->event_count++] = plan->sampled.items;

    if (event->kind == EVENT_FREE_RUNNING || event->kind == EVENT_UNCORE)
        return refuse(error,
                      "%s has no period, as it never interrupts; it cannot be sampled or be a "
                      "timebase",
                      event->spec);
    if (settings->branches && event->kind != EVENT_HARDWARE)
        return refuse(error,
                      "--branches needs a hardware event, such as cycles; %s is a software event",
                      event->spec);
    return 0;
}

static int choose_period(struct profile_plan *plan, const struct sampling_settings *settings,
                         struct error *error)
{
    const struct event *event = plan->events[0];
    bool by_frequency = settings->frequency != NOT_GIVEN;
    uint64_t frequency = by_frequency ? settings->frequency : DEFAULT_HZ;

    if (by_frequency && event->kind == EVENT_TRACEPOINT)
        return refuse(error, "a tracepoint has no frequency; use -c N to sample every Nth hit");
    if (settings->period != NOT_GIVEN)
        plan->period = settings->period;
    else if (event->kind == EVENT_CLOCK)
        plan->period = NS_PER_SECOND / frequency;
    else if (by_frequency || event->kind == EVENT_HARDWARE)
        plan->frequency = frequency;
    else
        plan->period = 1; /* they come in bursts, which a frequency follows badly */
    if (event->kind == EVENT_CLOCK && plan->period < SHORTEST_CLOCK_PERIOD)
        return refuse(error, "the period of %s is in nanoseconds, and at least %d; try -F 999",
                      event->spec, SHORTEST_CLOCK_PERIOD);
    return 0;
}

static int choose_companions(struct profile_plan *plan, const struct option_strings *texts,
                             struct error *error)
{
    if (texts->count &&
        event_list_parse_for(EVENTS_COUNTED, &plan->with, texts->items, texts->count, error) < 0)
        return -EINVAL;
    for (size_t i = 0; i < plan->with.count; i++) {
        const struct event *event = &plan->with.items[i];

        if (event->kind == EVENT_UNCORE)
            return refuse(error, "--with: %s belongs to no task, so to no function", event->spec);
        if (event->optional && !event->encoding_count)
            log_message("leaving out %s: %s", event->spec, event->lacking);
        else if (plan->event_count > WITH_LIMIT)
            return refuse(error, "--with takes at most %d events", WITH_LIMIT);
        else
            plan->events[plan->event_count++] = event;
    }
    return 0;
}

/* On a machine with two kinds of core, an event may exist on one. */
static int narrow_cpus(struct profile_plan *plan, struct error *error)
{
    uint32_t wanted = cpu_list_count(&plan->cpus);

    for (uint32_t i = 0; i < plan->event_count; i++) {
        const struct event *event = plan->events[i];

        cpu_list_for_each (cpu, &plan->online)
            if (!event_encoding_on(event, cpu))
                cpu_list_remove(&plan->cpus, cpu);
        if (!cpu_list_count(&plan->cpus))
            return error_set(
                error, ENOENT, "cannot %s %s: %s",
                plan->branches && i == 0 ? "get last-branch records for --branches from" : "count",
                event->spec,
                event->encoding_count ? "its PMU has none of the chosen CPUs" : event->lacking);
    }
    if (cpu_list_count(&plan->cpus) < wanted)
        log_message("only %u of %u CPUs have these events; the others are not sampled",
                    cpu_list_count(&plan->cpus), wanted);
    return 0;
}

int profile_plan_make(struct profile_plan *plan, const struct sampling_settings *settings,
                      struct error *error)
{
    *plan = (struct profile_plan){.stacks = !settings->no_stacks, .branches = settings->branches};
    if (settings->max_stacks > MOST_STACKS)
        return refuse(error, "--max-stacks: the most is %d", MOST_STACKS);

    int result = check_rate(settings, error) ?: choose_cpus(plan, settings->cpus, error)
                     ?: choose_event(plan, settings, error) ?: choose_period(plan, settings, error)
                     ?: choose_companions(plan, &settings->with, error) ?: narrow_cpus(plan, error);

    plan->max_stacks = (uint32_t)settings->max_stacks
                           ?: BASE_STACKS + STACKS_PER_CPU * cpu_list_count(&plan->cpus);
    return result;
}

void profile_plan_destroy(struct profile_plan *plan)
{
    event_list_destroy(&plan->sampled);
    event_list_destroy(&plan->with);
}
