#include "counter/uncore.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "counter/perf.h"
#include "counter/topology.h"

/* The counter of the same group that this one joins, or -1. */
static int find_leader(const struct uncore *uncore, const struct uncore_counter *counter)
{
    for (size_t i = 0; counter->event->group_fixed && i < uncore->count; i++) {
        const struct uncore_counter *other = &uncore->counters[i];

        if (other->event->group == counter->event->group && other->cpu == counter->cpu &&
            other->encoding->type == counter->encoding->type)
            return other->fd;
    }
    return -1;
}

static int open_event(struct uncore *uncore, const struct event *event, struct error *error)
{
    for (size_t i = 0; i < event->encoding_count; i++) {
        cpu_list_for_each (cpu, &event->encodings[i].cpus) {
            struct uncore_counter counter = {
                .event = event,
                .encoding = &event->encodings[i],
                .cpu = cpu,
                .socket = topology_socket(cpu),
            };

            counter.fd =
                perf_open(event, counter.encoding, (int)cpu, find_leader(uncore, &counter), 0);
            if (counter.fd < 0)
                return perf_explain(event, counter.fd, error);
            uncore->counters = memory_grow(uncore->counters, &uncore->capacity, uncore->count + 1,
                                           sizeof(counter));
            uncore->counters[uncore->count++] = counter;
        }
    }
    return 0;
}

int uncore_open(struct uncore *uncore, const struct event_list *list,
                const struct counter_plan *plan, struct error *error)
{
    for (size_t i = 0; i < list->count; i++) {
        int result = plan->usable[i] && list->items[i].kind == EVENT_UNCORE
                         ? open_event(uncore, &list->items[i], error)
                         : 0;

        if (result < 0)
            return result;
    }
    for (size_t i = 0; i < uncore->count; i++)
        if (ioctl(uncore->counters[i].fd, PERF_EVENT_IOC_ENABLE, 0) < 0)
            return perf_explain(uncore->counters[i].event, -errno, error);
    return 0;
}

void uncore_close(struct uncore *uncore)
{
    for (size_t i = 0; i < uncore->count; i++)
        close(uncore->counters[i].fd);
    free(uncore->counters);
    *uncore = (struct uncore){};
}

int uncore_counter_read(struct uncore_counter *counter, double *value)
{
    struct perf_reading reading;
    int result = perf_read(counter->fd, &reading);

    if (result < 0)
        return result;
    coverage_update(&counter->coverage, reading);
    if (!counter->coverage.recent.running_ns)
        return -ENODATA;
    if (counter->coverage.jumped && !counter->event->gauge)
        return -ERANGE;

    uint64_t count = counter->event->gauge
                         ? reading.count
                         : coverage_scale(&counter->coverage, counter->coverage.recent.count);

    *value = (double)count * counter->event->scale;
    return 0;
}
