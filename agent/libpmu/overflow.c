/* An event's ring says that it overflowed, and its count says how often. */
#include "libpmu/overflow.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "counter/perf.h"
#include "libpmu/ring.h"
#include "libpmu/thread_perf.h"
#include "libpmu/watch.h"

/* Centuries away, for any event. */
static const uint64_t NEVER = UINT64_C(1) << 62;

static bool has_news(const struct pmu_counters *counters)
{
    for (size_t i = 0; i < counters_member_count(counters); i++) {
        const struct member *member = &counters->members[i];

        if (member->overflows && perf_ring_written(member->page) != member->samples_seen)
            return true;
    }
    return false;
}

/* How many times the event overflowed since the last call, and its count. */
static uint64_t take_overflows(struct pmu_counters *counters, size_t event, uint64_t *count)
{
    uint64_t period = counters->config.periods[event], total = 0;

    *count = counters->biases[event];
    for (size_t group = 0; period && group < counters->group_count; group++) {
        struct member *member = &counters_group(counters, group)[event];
        struct group_reading reading;

        if (counters_read_group(counters, group, &reading) < 0)
            continue;
        *count += reading.counts[event];
        if (!ring_take_samples(member))
            continue;

        /* A clock's timer may fire just before its count gets there. */
        uint64_t due = (reading.counts[event] - member->armed_at) / period;
        uint64_t fresh = due > member->reported ? due - member->reported : 1;

        member->reported += fresh;
        total += fresh;
    }
    return total;
}

static void deliver(void *subject, void *ucontext)
{
    struct pmu_counters *counters = subject;

    if (!*counters->same_process || !has_news(counters))
        return;
    /* Another thread runs on meanwhile, and must not go uncounted. */
    if (counters->counts_opener)
        pmu_suspend(counters);
    else
        ucontext = nullptr;
    ring_note_throttling(counters);
    for (size_t event = 0; event < counters->config.events.count; event++) {
        uint64_t count, overflows = take_overflows(counters, event, &count);

        if (overflows)
            counters->config.callback(
                &(struct pmu_overflow){counters, (int)event, count, overflows - 1, ucontext},
                counters->config.argument);
    }
    if (counters->counts_opener)
        pmu_resume(counters);
}

int overflow_attach(struct pmu_counters *counters)
{
    const struct pmu_config *config = &counters->config;

    if (!config->callback)
        return 0;
    for (size_t i = 0; i < counters_member_count(counters); i++) {
        struct member *member = &counters->members[i];

        if (!config->periods[i % config->events.count])
            continue;
        if (!(member->page = perf_ring_map(member->fd)))
            return failure(errno, "cannot map an overflow ring: %m; raise `ulimit -l`");

        struct error error;
        int result = thread_perf_signal(member->fd, gettid(), config->signal, &error);

        if (result < 0)
            return failure_keep(result, &error);
        member->overflows = true;
    }
    return watch_add(&counters->watch, config->signal, deliver, counters);
}

static int set_period(struct pmu_counters *counters, size_t event, uint64_t period)
{
    for (size_t group = 0; group < counters->group_count; group++) {
        struct member *member = &counters_group(counters, group)[event];
        struct group_reading reading;
        int result = counters_read_group(counters, group, &reading);

        if (result < 0)
            return result;
        if (ioctl(member->fd, PERF_EVENT_IOC_PERIOD, period ? &period : &NEVER) < 0)
            return failure(errno, "the PMU refuses this period for %s: %m",
                           counters->config.events.items[event].spec);
        member->samples_seen = perf_ring_written(member->page);
        member->armed_at = reading.counts[event];
        member->reported = 0;
    }
    counters->config.periods[event] = period;
    return 0;
}

int pmu_rearm(struct pmu_counters *counters, int event, uint64_t period)
{
    int result = counters_check(counters) ?: config_check_index(&counters->config, event);

    if (result < 0)
        return result;
    if (!counters->members[event].overflows)
        return failure(EINVAL, "%s was opened without PMU_PERIOD, so it cannot overflow",
                       counters->config.events.items[event].spec);
    /* A running software event would overflow at once on being given a period. */
    result =
        config_check_period(&counters->config.events.items[event], period) ?: pmu_suspend(counters);
    if (result < 0)
        return result;
    if (!counters->counts_opener && counters->started && counters->suspensions == 1)
        counters->interrupted = true;
    result = set_period(counters, (size_t)event, period);
    return pmu_resume(counters) ?: result;
}
