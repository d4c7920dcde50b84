#include "counter/counters.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "base/cleanup.h"
#include "counter/topology.h"

/* From an attempt to open the counters that has found an event that must go without a period. */
constexpr int OPEN_AGAIN = 1;

static uint32_t array_index(const struct cpu_counters *counters, uint32_t event)
{
    return counters->cpu * counters->plan->count + event;
}

/* Clocks would need a timer, which wakes an idle CPU. */
static bool may_interrupt(const struct cpu_counters *counters, uint32_t index)
{
    enum event_kind kind = counters->plan->events[index]->kind;

    if (!counters->plan->wants_interrupts || counters->periodless & 1U << index)
        return false;
    return kind == EVENT_SOFTWARE ||
           (kind == EVENT_HARDWARE && counters->plan->hardware_interrupts &&
            !counters->avoids_interrupts && !counters->lacks_ring);
}

/* NULL if this kind of core lacks the event. */
static const struct event_encoding *find_encoding(const struct cpu_counters *counters,
                                                  uint32_t index)
{
    const struct event *event = counters->plan->events[index];
    const struct event_encoding *known = event_encoding_on(event, counters->cpu);

    for (size_t i = 0; !known && i < event->encoding_count; i++)
        if (topology_pmu_has_cpu(event->encodings[i].pmu, counters->cpu))
            return &event->encodings[i];
    return known;
}

static int open_counter(struct cpu_counters *counters, uint32_t index, int leader)
{
    const struct event *event = counters->plan->events[index];
    const struct event_encoding *encoding = find_encoding(counters, index);
    uint64_t period = may_interrupt(counters, index) ? counter_first_period(event) : 0;
    int fd = encoding ? perf_open(event, encoding, (int)counters->cpu, leader, period) : -ENOENT;

    if (period && (fd == -EOPNOTSUPP || fd == -EINVAL)) {
        period = 0;
        fd = perf_open(event, encoding, (int)counters->cpu, leader, period);
    }
    counters->items[index] = (struct counter){fd, -1, period, period};
    if (fd < 0)
        return fd;
    counters->open |= 1U << index;
    counters->interrupting |= period ? 1U << index : 0;
    return 0;
}

/* The overflow program suppresses samples, so only news of throttling reaches the ring. Without
 * that news, a counter that interrupts could lose counts unseen. */
static int watch_throttling(struct cpu_counters *counters, int fd)
{
    if (counters->throttle_ring)
        return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, counters->ring_fd) < 0 ? -errno : 0;
    counters->ring_fd = fd;
    counters->throttle_ring = perf_ring_map(fd);
    counters->lacks_ring = !counters->throttle_ring;
    if (counters->lacks_ring)
        return OPEN_AGAIN;
    return epoll_ctl(counters->hooks.wake_fd, EPOLL_CTL_ADD, fd,
                     &(struct epoll_event){.events = EPOLLIN}) < 0
               ? -errno
               : 0;
}

static int hook_counter(struct cpu_counters *counters, uint32_t event)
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
    return watch_throttling(counters, counter->fd);
}

static bool opens_only_beside(const struct cpu_counters *counters, uint32_t leader, uint32_t index)
{
    const struct event *const *events = counters->plan->events;

    return counters->items[index].fd == -EINVAL &&
           perf_opens_beside(events[leader], find_encoding(counters, leader), events[index],
                             find_encoding(counters, index), counters->cpu);
}

static int refuse_group(const struct event *leader, const struct event *event, struct error *error)
{
    return error_set(error, E2BIG,
                     "cannot count %s in one group with %s: the group is larger than the PMU or "
                     "spans two PMUs; remove the braces or some events",
                     event->spec, leader->spec);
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

        if (counters->without_hardware && event->kind == EVENT_HARDWARE)
            continue;
        if (joins && open_counter(counters, index, counters->items[leader].fd) == 0) {
            counters->grouped |= event->group_fixed || counters->periodless & pair ? 0 : pair;
            continue;
        }

        int result = open_counter(counters, index, -1);

        if (joins && opens_only_beside(counters, leader, index)) {
            if (!counters->items[leader].period)
                return refuse_group(plan->events[leader], event, error);
            counters->periodless |= 1U << leader;
            return OPEN_AGAIN;
        }
        if (perf_is_unsupported(result) && result != -ENODEV) {
            counters->lacking |= 1U << index;
            continue;
        }
        if (result < 0)
            return perf_explain(event, result, error);
        if (joins && event->group_fixed)
            return refuse_group(plan->events[leader], event, error);
        leader = index;
        *leaders |= 1U << leader;
    }
    return 0;
}

static int open_and_start(struct cpu_counters *counters, struct error *error)
{
    uint32_t leaders = 0;
    int result = open_groups(counters, &leaders, error);

    if (result != 0)
        return result;
    mask_for_each (event, counters->open)
        if ((result = hook_counter(counters, event)) != 0)
            return result < 0 ? perf_explain(counters->plan->events[event], result, error) : result;
    /* Only now, or part of a group that can never run would seem to have had a counter. */
    mask_for_each (event, leaders)
        if (ioctl(counters->items[event].fd, PERF_EVENT_IOC_ENABLE, 0) < 0)
            return perf_explain(counters->plan->events[event], -errno, error);
    return 0;
}

int cpu_counters_open(struct cpu_counters *counters, struct error *error)
{
    int result;

    counters->lacks_ring = false;
    do {
        if ((result = open_and_start(counters, error)) != 0)
            cpu_counters_close(counters);
    } while (result == OPEN_AGAIN);
    return result;
}

void cpu_counters_close(struct cpu_counters *counters)
{
    /* The counter outlives its descriptor for a while, and without a ring it polls as hung up. */
    if (counters->throttle_ring)
        epoll_ctl(counters->hooks.wake_fd, EPOLL_CTL_DEL, counters->ring_fd, nullptr);
    perf_ring_unmap(TAKE_PTR(counters->throttle_ring));
    mask_for_each (event, counters->open) {
        uint32_t key = array_index(counters, event);

        /* The array's own reference goes only after a grace period. */
        ioctl(counters->items[event].fd, PERF_EVENT_IOC_DISABLE, 0);
        bpf_map_delete_elem(counters->hooks.array_fd, &key);
        closep(&counters->items[event].link_fd);
        closep(&counters->items[event].fd);
    }
    counters->open = counters->lacking = counters->interrupting = counters->grouped = 0;
    counters->throttle_bytes = 0;
}

void cpu_counters_set_period(struct cpu_counters *counters, uint32_t event, uint64_t period)
{
    struct counter *counter = &counters->items[event];

    counter->period_before = counter->period;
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

bool cpu_counters_were_throttled(const struct cpu_counters *counters)
{
    return perf_ring_has_throttling(counters->throttle_ring, counters->throttle_bytes);
}

bool cpu_counters_take_throttled(struct cpu_counters *counters)
{
    uint64_t before = counters->throttle_bytes;

    counters->throttle_bytes = perf_ring_written(counters->throttle_ring);
    return perf_ring_has_throttling(counters->throttle_ring, before);
}
