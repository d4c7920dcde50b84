#include "counter/counters.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/ioctl.h>

#include "base/cleanup.h"

static uint32_t array_index(const struct cpu_counters *counters, uint32_t event)
{
    return counters->cpu * counters->plan->count + event;
}

/* Clocks would need a timer, which wakes an idle CPU. */
static bool may_interrupt(const struct counter_plan *plan, const struct event *event)
{
    return event->kind == EVENT_SOFTWARE ||
           (event->kind == EVENT_HARDWARE && plan->hardware_interrupts);
}

static int open_counter(struct cpu_counters *counters, uint32_t index, int leader)
{
    const struct event *event = counters->plan->events[index];
    const struct event_encoding *encoding = event_encoding_on(event, counters->cpu);
    uint64_t period = may_interrupt(counters->plan, event) ? counter_resting_period(event) : 0;

    if (!encoding || (counters->without_hardware && event->kind == EVENT_HARDWARE))
        return -ENOENT;

    int fd = perf_open(event, encoding, (int)counters->cpu, leader, period);

    if (period && (fd == -EOPNOTSUPP || fd == -EINVAL)) {
        period = 0;
        fd = perf_open(event, encoding, (int)counters->cpu, leader, period);
    }
    if (fd < 0)
        return fd;
    counters->items[index] = (struct counter){fd, -1, period};
    counters->open |= 1U << index;
    counters->interrupting |= period ? 1U << index : 0;
    return 0;
}

/* The overflow program suppresses samples, so only news of throttling reaches the ring. */
static int watch_throttling(struct cpu_counters *counters, int fd, int *ring_fd)
{
    if (counters->throttle_ring)
        return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, *ring_fd) < 0 ? -errno : 0;
    *ring_fd = fd;
    counters->throttle_ring = perf_ring_map(fd);
    return counters->throttle_ring ? 0 : -errno;
}

static int hook_counter(struct cpu_counters *counters, uint32_t event, int *ring_fd)
{
    struct counter *counter = &counters->items[event];
    uint32_t key = array_index(counters, event);
    int result = bpf_map_update_elem(counters->hooks.array_fd, &key, &counter->fd, BPF_ANY);

    if (result < 0 || !counter->period)
        return result;

    LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = event);

    counter->link_fd =
        bpf_link_create(counters->hooks.overflow_program_fd, counter->fd, BPF_PERF_EVENT, &options);
    if (counter->link_fd < 0)
        return counter->link_fd;
    if (counters->plan->events[event]->kind != EVENT_HARDWARE)
        return 0;
    return watch_throttling(counters, counter->fd, ring_fd);
}

/* Fills `leaders`. An event that does not fit its group starts the next one. */
static int open_groups(struct cpu_counters *counters, uint32_t *leaders, struct error *error)
{
    const struct counter_plan *plan = counters->plan;
    uint32_t leader = 0;

    for (uint32_t index = 0; index < plan->count; index++) {
        const struct event *event = plan->events[index];
        uint32_t pair = 1U << leader | 1U << index;
        bool joins = *leaders && plan->events[leader]->group == event->group &&
                     !(counters->separated & pair);

        if (joins && open_counter(counters, index, counters->items[leader].fd) == 0) {
            counters->grouped |= event->group_fixed ? 0 : pair;
            continue;
        }

        int result = open_counter(counters, index, -1);

        /* Each event opens somewhere, so this CPU is a kind of core that lacks it. */
        if (perf_is_unsupported(result) && result != -ENODEV)
            continue;
        if (result < 0)
            return perf_explain(event, result, error);
        if (joins && event->group_fixed)
            return error_set(error, E2BIG,
                             "cannot count %s in one group with %s: the group is larger than the "
                             "PMU or spans two PMUs; remove the braces or some events",
                             event->spec, plan->events[leader]->spec);
        leader = index;
        *leaders |= 1U << leader;
        /* Arm's driver leaves a disabled leader out when it checks that a group fits. */
        ioctl(counters->items[leader].fd, PERF_EVENT_IOC_ENABLE, 0);
    }
    return 0;
}

static int open_and_start(struct cpu_counters *counters, struct error *error)
{
    uint32_t leaders = 0;
    int ring_fd = -1;
    int result = open_groups(counters, &leaders, error);

    if (result < 0)
        return result;
    mask_for_each (event, counters->open)
        if ((result = hook_counter(counters, event, &ring_fd)) < 0)
            return perf_explain(counters->plan->events[event], result, error);
    /* Restarted, so that every member is scheduled with its leader. */
    mask_for_each (event, leaders)
        if (ioctl(counters->items[event].fd, PERF_EVENT_IOC_DISABLE, 0) < 0 ||
            ioctl(counters->items[event].fd, PERF_EVENT_IOC_ENABLE, 0) < 0)
            return perf_explain(counters->plan->events[event], -errno, error);
    return 0;
}

int cpu_counters_open(struct cpu_counters *counters, struct error *error)
{
    int result = open_and_start(counters, error);

    if (result < 0)
        cpu_counters_close(counters);
    return result;
}

void cpu_counters_close(struct cpu_counters *counters)
{
    perf_ring_unmap(TAKE_PTR(counters->throttle_ring));
    mask_for_each (event, counters->open) {
        uint32_t key = array_index(counters, event);

        /* The array's own reference goes only after a grace period. */
        ioctl(counters->items[event].fd, PERF_EVENT_IOC_DISABLE, 0);
        bpf_map_delete_elem(counters->hooks.array_fd, &key);
        closep(&counters->items[event].link_fd);
        closep(&counters->items[event].fd);
    }
    counters->open = counters->interrupting = counters->grouped = 0;
    counters->throttle_bytes = 0;
}

void cpu_counters_set_period(struct cpu_counters *counters, uint32_t event, uint64_t period)
{
    struct counter *counter = &counters->items[event];

    /* Broadwell takes only multiples of 64 for some events. */
    for (int attempt = 0; attempt < 2 && counter->period != period; attempt++) {
        if (ioctl(counter->fd, PERF_EVENT_IOC_PERIOD, &period) == 0)
            counter->period = period;
        else
            period = (period | 63) + 1;
    }
}

bool cpu_counters_are_dead(const struct cpu_counters *counters)
{
    struct perf_reading first, second;

    mask_for_each (event, counters->open)
        if (perf_read(counters->items[event].fd, &first) < 0 ||
            perf_read(counters->items[event].fd, &second) < 0 ||
            first.enabled_ns == second.enabled_ns)
            return true;
    return false;
}

bool cpu_counters_take_throttled(struct cpu_counters *counters)
{
    uint64_t before = counters->throttle_bytes;

    counters->throttle_bytes = perf_ring_written(counters->throttle_ring);
    return counters->throttle_bytes != before;
}
