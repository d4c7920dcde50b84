#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)
#define NS_PER_HOUR (3600 * NS_PER_SECOND)

static inline uint64_t clock_read_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static inline uint64_t clock_now_ns(void)
{
    return clock_read_ns(CLOCK_MONOTONIC);
}

/* Whether the machine has been suspended since the last call with `asleep_ns`, which starts at
 * UINT64_MAX. The monotonic clock stands still in a suspend, and the boot clock does not. */
static inline bool clock_notice_suspend(uint64_t *asleep_ns)
{
    uint64_t before_ns = clock_now_ns(), boot_ns = clock_read_ns(CLOCK_BOOTTIME);
    uint64_t at_most_ns = boot_ns - before_ns, doubt_ns = clock_now_ns() - before_ns;
    bool suspended = *asleep_ns != UINT64_MAX && (int64_t)(at_most_ns - doubt_ns - *asleep_ns) > 0;

    *asleep_ns = at_most_ns;
    return suspended;
}

/* The kernel's HZ. */
static inline uint64_t clock_ticks_per_second(void)
{
    struct timespec tick;

    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return (NS_PER_SECOND + (uint64_t)tick.tv_nsec / 2) / (uint64_t)tick.tv_nsec;
}

static inline struct timespec clock_timespec(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}
