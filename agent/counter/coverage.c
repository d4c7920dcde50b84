#include "counter/coverage.h"

#include "base/clock.h"

/* Every group gets a turn within a tick for each group. */
#define STARVED_NS (500 * NS_PER_MS)

/* No event counts as much as 2^15 in a nanosecond. Energy comes nearest, at 2^32 to a joule. */
static bool has_jumped(const struct perf_reading *rise)
{
    return rise->count >> 32 && rise->count >> 15 > rise->enabled_ns;
}

void coverage_update(struct coverage *coverage, struct perf_reading total)
{
    coverage->recent = (struct perf_reading){};
    coverage->jumped = false;
    if (total.enabled_ns < coverage->total.enabled_ns ||
        total.running_ns < coverage->total.running_ns)
        return;
    coverage->recent.count = total.count - coverage->total.count;
    coverage->recent.enabled_ns = total.enabled_ns - coverage->total.enabled_ns;
    coverage->recent.running_ns = total.running_ns - coverage->total.running_ns;
    coverage->total = total;
    coverage->jumped = has_jumped(&coverage->recent);
    if (coverage->jumped)
        coverage->recent.count = 0;
    coverage->has_run |= total.running_ns > 0;
    coverage->starved_ns =
        coverage->recent.running_ns ? 0 : coverage->starved_ns + coverage->recent.enabled_ns;
}

bool coverage_is_partial(const struct coverage *coverage)
{
    return coverage->recent.running_ns < coverage->recent.enabled_ns;
}

bool coverage_is_starved(const struct coverage *coverage)
{
    return coverage->starved_ns >= STARVED_NS;
}

bool coverage_is_up(const struct coverage *coverage)
{
    return coverage->has_run && !coverage_is_starved(coverage);
}

uint64_t coverage_scale(const struct coverage *coverage, uint64_t count)
{
    const struct perf_reading *recent = &coverage->recent;

    if (!coverage_is_partial(coverage) || !recent->running_ns)
        return count;

    unsigned __int128 product = (unsigned __int128)count * recent->enabled_ns;

    return (uint64_t)((product + recent->running_ns / 2) / recent->running_ns);
}
