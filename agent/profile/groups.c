#include "profile/groups.h"

#include <errno.h>
#include <sys/ioctl.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/memory.h"
#include "counter/perf.h"

static int open_event(const struct profile_plan *plan, uint32_t nth, uint32_t cpu, int leader)
{
    const struct event *event = plan->events[nth];
    const struct event_encoding *encoding = event_encoding_on(event, cpu);
    struct perf_event_attr attr;

    if (!encoding)
        return -ENOENT;
    event_fill_attr(event, encoding, &attr);
    attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attr.use_clockid = true;
    attr.clockid = CLOCK_MONOTONIC;
    perf_start_disabled(&attr, nth == 0);
    if (nth > 0) {
        attr.precise_ip = 0;
    } else if (event->kind != EVENT_TRACEPOINT) {
        attr.freq = plan->frequency > 0;
        attr.sample_period = plan->frequency ?: plan->period;
        /* With PERF_SAMPLE_PERIOD, a software event would overflow every time. */
        attr.sample_type = PERF_SAMPLE_TIME | (attr.precise_ip ? PERF_SAMPLE_CALLCHAIN : 0) |
                           (plan->branches ? PERF_SAMPLE_BRANCH_STACK : 0);
        attr.branch_sample_type = plan->branches ? PERF_SAMPLE_BRANCH_ANY : 0;
        attr.sample_id_all = true;
        attr.wakeup_events = 1; /* or precise samples come in batches */
    }
    return perf_open_attr(&attr, -1, (int)cpu, leader);
}

static int open_or_explain(const struct profile_plan *plan, uint32_t nth, uint32_t cpu, int leader,
                           struct error *error)
{
    const struct event *event = plan->events[nth];
    int result = open_event(plan, nth, cpu, leader);

    if (result >= 0)
        return result;
    if (perf_is_unsupported(result) && nth == 0 && plan->branches)
        return error_set(
            error, EOPNOTSUPP,
            "--branches: this machine keeps no last-branch records for %s (they take "
            "Intel's LBR, AMD's LBRv2 or Arm's BRBE, which most VMs hide); leave it off",
            event->spec);

    CLEANUP(closep)
    int alone = perf_is_unsupported(result)
                    ? perf_open(event, event_encoding_on(event, cpu), (int)cpu, -1, 0)
                    : -1;

    if (alone < 0) {
        perf_explain(event, result, error);
        return -EOPNOTSUPP;
    }
    if (nth > 0)
        return error_set(error, ENOSPC,
                         "--with: %s does not fit on the PMU beside the events before it; "
                         "name fewer",
                         event->spec);
    return error_set(error, EOPNOTSUPP,
                     "%s can be counted here, but not sampled%s; try -e cpu-clock --with %s",
                     event->spec, event->precise_ip ? " that precisely" : "", event->spec);
}

int sample_groups_open(struct sample_groups *groups, const struct profile_plan *plan,
                       struct error *error)
{
    *groups =
        (struct sample_groups){memory_new(cpu_list_count(&plan->cpus), sizeof(*groups->items)), 0};
    cpu_list_for_each (cpu, &plan->cpus) {
        struct sample_group *group = &groups->items[groups->count++];

        group->cpu = cpu;
        for (; group->count < plan->event_count; group->count++) {
            int fd =
                open_or_explain(plan, group->count, cpu, group->count ? group->fds[0] : -1, error);

            if (fd < 0)
                return fd;
            group->fds[group->count] = fd;
        }
    }
    return 0;
}

void sample_groups_close(struct sample_groups *groups)
{
    for (size_t i = 0; i < groups->count; i++)
        while (groups->items[i].count)
            close(groups->items[i].fds[--groups->items[i].count]);
    free(groups->items);
    *groups = (struct sample_groups){};
}

int sample_groups_enable(const struct sample_groups *groups, bool on)
{
    for (size_t i = 0; i < groups->count; i++)
        if (ioctl(groups->items[i].fds[0], on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0) <
            0)
            return -errno;
    return 0;
}
