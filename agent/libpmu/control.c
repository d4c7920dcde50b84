/* Starting and stopping. The wanted state is always stored first and then told to the kernel, so
 * that an overflow's own suspend and resume may come at any point. */
#include <sys/ioctl.h>

#include "libpmu/counters.h"

static int disable(const struct pmu_counters *counters)
{
    for (size_t group = counters->group_count; group-- > 0;)
        if (ioctl(counters_group(counters, group)->fd, PERF_EVENT_IOC_DISABLE, 0) < 0)
            return failure(errno, "cannot stop the counters: %m");
    return 0;
}

/* A pinned group that was refused the PMU cannot be read until it is enabled again. */
static int check_claim(const struct pmu_counters *counters)
{
    struct group_reading reading;
    int result = 0;

    for (size_t group = 0; result == 0 && group < counters->group_count; group++)
        result = counters_read_group(counters, group, &reading);
    return result;
}

static int enable_if_wanted(struct pmu_counters *counters)
{
    if (!counters->started || counters->suspensions)
        return 0;
    if (counters->config.exclusive && check_claim(counters) < 0)
        counters->interrupted = true;
    for (size_t group = 0; group < counters->group_count; group++)
        if (ioctl(counters_group(counters, group)->fd, PERF_EVENT_IOC_ENABLE, 0) < 0)
            return failure(errno, "cannot start the counters: %m");
    /* A callback may have stopped them since the test above. */
    if (!counters->started || counters->suspensions)
        return disable(counters);
    return counters->config.exclusive ? check_claim(counters) : 0;
}

int pmu_start(struct pmu_counters *counters)
{
    int result = counters_check(counters);

    if (result < 0)
        return result;
    counters->started = true;
    return enable_if_wanted(counters);
}

int pmu_stop(struct pmu_counters *counters)
{
    int result = counters_check(counters);

    if (result < 0)
        return result;
    counters->started = false;
    return disable(counters);
}

int pmu_suspend(struct pmu_counters *counters)
{
    int result = counters_check(counters);

    if (result < 0)
        return result;
    return counters->suspensions++ ? 0 : disable(counters);
}

int pmu_resume(struct pmu_counters *counters)
{
    int result = counters_check(counters);

    if (result < 0)
        return result;
    if (!counters->suspensions)
        return failure(EINVAL, "pmu_resume has no pmu_suspend to match");
    counters->suspensions--;
    return enable_if_wanted(counters);
}

static int check_actions(const struct pmu_counters *counters, unsigned actions,
                         const uint64_t *counts, size_t size)
{
    if (actions >= 2U * PMU_START)
        return failure(EINVAL, "libpmu %s does not know the actions %#x", PMU_VERSION, actions);
    if (actions & PMU_CLEAR && actions & PMU_WRITE)
        return failure(EINVAL, "give PMU_CLEAR or PMU_WRITE, not both");
    return actions & (PMU_READ | PMU_WRITE) ? counters_check_array(counters, counts, size)
                                            : counters_check(counters);
}

int pmu_control(struct pmu_counters *counters, unsigned actions, uint64_t *counts, size_t size)
{
    int result = check_actions(counters, actions, counts, size);

    if (result == 0 && actions & PMU_STOP)
        result = pmu_stop(counters);
    if (result < 0)
        return result;
    if (actions & (PMU_CLEAR | PMU_WRITE))
        result = counters_exchange(counters, actions & PMU_READ ? counts : nullptr,
                                   actions & PMU_WRITE ? counts : nullptr);
    else if (actions & PMU_READ)
        result = pmu_read(counters, counts, size);
    return result >= 0 && actions & PMU_START ? pmu_start(counters) ?: result : result;
}
