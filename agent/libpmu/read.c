/* Reading and replacing the counts. */
#include <sys/param.h>
#include <unistd.h>

#include "libpmu/counters.h"
#include "libpmu/direct.h"
#include "libpmu/ring.h"
#include "records.h"

/* The groups of a hybrid CPU are read one after another, so their times differ a little. */
constexpr int GROUP_SKEW_NS = 50000;

constexpr int UNCHECKED_BITS =
    42; /* a direct read that has risen by more is checked by a system call */
constexpr int JUMP_STEP_BITS = 44;
constexpr int MOST_COUNTS_PER_NS = 32;

HOT int read_group(const struct pmu_counters *counters, size_t group, struct group_reading *reading)
{
    ssize_t size = read(counters_group(counters, group)->fd, reading, sizeof(*reading));

    if (size < 0)
        return failure(errno, "cannot read the counters: %m");
    if (size == 0)
        return failure(EBUSY, "cannot have the PMU exclusively: another claim or a pinned user "
                              "holds it; pmu_start tries again");
    if (reading->size != counters->config.events.count)
        return failure(ENODEV, "the kernel has removed some of the counters; open new ones");
    return 0;
}

int counters_read_group(const struct pmu_counters *counters, size_t group,
                        struct group_reading *reading)
{
    return read_group(counters, group, reading);
}

/* Takes out what the driver added if the counter stepped back; see rise_is_a_jump. A negative rise
 * is that of a reading which a callback's has overtaken. */
[[gnu::cold, gnu::noinline]] static void
discount_jump(struct pmu_counters *counters, const struct group_reading *reading, size_t event)
{
    uint64_t rise = reading->counts[event] - counters->checked[event];

    if ((int64_t)rise < 0)
        return;
    if (rise / MOST_COUNTS_PER_NS > reading->running_ns - counters->checked_running_ns) {
        counters->biases[event] -= ((rise >> (JUMP_STEP_BITS - 1)) + 1) / 2 << JUMP_STEP_BITS;
        counters->interrupted = true;
    }
    counters->checked[event] = reading->counts[event];
}

HOT void check_for_jumps(struct pmu_counters *counters, const struct group_reading *reading)
{
    size_t i = reading->size;

    do {
        uint64_t count = reading->counts[--i];

        if (rise_is_a_jump(count - counters->checked[i]))
            discount_jump(counters, reading, i);
        else
            counters->checked[i] = count;
    } while (i > 0);
    counters->checked_running_ns = reading->running_ns;
}

/* The last group starts last and stops first, so its enabled time is within every other's. */
HOT int read_kernel(struct pmu_counters *counters, struct group_reading *sum)
{
    size_t group = counters->group_count - 1;
    int result = read_group(counters, group, sum);

    while (result == 0 && group-- > 0) {
        struct group_reading more;

        if ((result = counters_read_group(counters, group, &more)) < 0)
            break;
        sum->running_ns += more.running_ns;
        for (size_t i = 0; i < counters->config.events.count; i++)
            sum->counts[i] += more.counts[i];
    }
    if (result == 0)
        check_for_jumps(counters, sum);
    return result;
}

HOT int64_t missed_ns(const struct group_reading *reading)
{
    return (int64_t)(reading->enabled_ns - reading->running_ns);
}

static int incomplete(void)
{
    failure_format("the counts are too low, since the events were off the PMU for a time; see "
                   "pmu_status, and `pmuctl info` for who else is counting");
    return PMU_INCOMPLETE;
}

HOT int judge_coverage(const struct pmu_counters *counters, int64_t missed)
{
    return missed > counters->tolerated_ns || counters->interrupted ? incomplete() : 0;
}

/* Apart from judge, whose callers then keep nothing across a call. */
[[gnu::noinline]] static int judge_watched(struct pmu_counters *counters, int64_t missed)
{
    ring_note_throttling(counters);
    return judge_coverage(counters, missed);
}

HOT int judge(struct pmu_counters *counters, int64_t missed)
{
    return counters->watch ? judge_watched(counters, missed) : judge_coverage(counters, missed);
}

HOT bool read_directly(const struct pmu_counters *counters, uint64_t *counts, int64_t *missed)
{
    if (counters->reader != counters_thread_serial)
        return false;

    size_t i = counters->config.events.count;

    do {
        uint64_t raw;

        if (!direct_read(counters->members[--i].page, &raw, missed) ||
            (raw - counters->checked[i]) >> UNCHECKED_BITS)
            return false;
        counts[i] = raw + counters->biases[i];
    } while (i > 0);
    return true;
}

/* A callback that cleared since then would have had an old count meet a new bias. */
HOT bool was_rewritten(const struct pmu_counters *counters, unsigned rewrites)
{
    atomic_signal_fence(memory_order_seq_cst);
    return rewrites != counters->rewrites;
}

HOT int check_array(const struct pmu_counters *counters, const uint64_t *counts, size_t size)
{
    int result = counters_check(counters);

    if (result < 0)
        return result;
    if (!counts)
        return failure_null(counts);
    if (size < counters->config.events.count)
        return failure(ENOBUFS, "there are %zu events, but `counts` has room for %zu",
                       counters->config.events.count, size);
    return 0;
}

int counters_check_array(const struct pmu_counters *counters, const uint64_t *counts, size_t size)
{
    return check_array(counters, counts, size);
}

/* Apart from pmu_read, whose direct path then needs no large frame and no stack guard. */
[[gnu::noinline]] static int read_by_call(struct pmu_counters *counters, uint64_t *counts)
{
    struct group_reading reading;
    unsigned rewrites;

    do {
        rewrites = counters->rewrites;

        int result = read_kernel(counters, &reading);

        if (result < 0)
            return result;
        for (size_t i = 0, count = counters->config.events.count; i < count; i++)
            counts[i] = reading.counts[i] + counters->biases[i];
    } while (was_rewritten(counters, rewrites));
    return judge(counters, missed_ns(&reading));
}

int pmu_read(struct pmu_counters *counters, uint64_t *counts, size_t size)
{
    int result = check_array(counters, counts, size);
    int64_t missed;

    if (result < 0)
        return result;

    unsigned rewrites = counters->rewrites;

    if (!read_directly(counters, counts, &missed) || was_rewritten(counters, rewrites))
        return read_by_call(counters, counts);
    return judge(counters, missed);
}

int counters_exchange(struct pmu_counters *counters, uint64_t *read, const uint64_t *written)
{
    struct group_reading reading;
    unsigned rewrites;
    int result;

    do {
        rewrites = counters->rewrites;
        if ((result = read_kernel(counters, &reading)) < 0)
            return result;
    } while (was_rewritten(counters, rewrites));

    result = judge(counters, missed_ns(&reading));
    for (size_t i = 0; i < counters->config.events.count; i++) {
        uint64_t old = reading.counts[i] + counters->biases[i];

        counters->biases[i] = (written ? written[i] : 0) - reading.counts[i];
        if (read)
            read[i] = old;
    }
    counters->cleared_enabled_ns = reading.enabled_ns;
    counters->cleared_running_ns = reading.running_ns;
    counters->tolerated_ns = missed_ns(&reading) + (counters->group_count > 1 ? GROUP_SKEW_NS : 0);
    counters->interrupted = false;
    counters->rewrites++;
    return read ? result : 0;
}

int pmu_write(struct pmu_counters *counters, const uint64_t *counts, size_t size)
{
    return counters_check_array(counters, counts, size)
               ?: counters_exchange(counters, nullptr, counts);
}

int pmu_clear(struct pmu_counters *counters)
{
    return counters_check(counters) ?: counters_exchange(counters, nullptr, nullptr);
}

int pmu_status(struct pmu_counters *counters, struct pmu_status *status)
{
    struct group_reading reading;
    int result = counters_check(counters);
    int64_t missed;

    if (result < 0)
        return result;
    if (!status)
        return failure_null(status);
    if ((result = read_kernel(counters, &reading)) < 0)
        return result;
    ring_note_throttling(counters);

    uint64_t enabled_ns = reading.enabled_ns - counters->cleared_enabled_ns;

    *status = (struct pmu_status){
        .enabled_ns = enabled_ns,
        .running_ns = MIN(reading.running_ns - counters->cleared_running_ns, enabled_ns),
        .interrupted = counters->interrupted,
        .started = counters->started,
        .suspended = counters->suspensions > 0,
        .direct = read_directly(counters, reading.counts, &missed),
    };
    return 0;
}
