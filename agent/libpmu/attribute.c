/* Setting a configuration's attributes, and reading them back. */
#include <errno.h>
#include <inttypes.h>

#include "libpmu/config.h"
#include "libpmu/failure.h"
#include "libpmu/watch.h"

/* With less, delivering one overflow would cause the next, and the thread would never get on. */
constexpr int LEAST_CLOCK_PERIOD = 50000;
constexpr int LEAST_CYCLE_PERIOD = 10000;

static uint64_t least_period(const struct event *event)
{
    uint64_t code = event->encodings->config & PERF_HW_EVENT_MASK;

    if (event->kind == EVENT_CLOCK)
        return LEAST_CLOCK_PERIOD;
    if (event->encodings->type == PERF_TYPE_HARDWARE &&
        (code == PERF_COUNT_HW_CPU_CYCLES || code == PERF_COUNT_HW_REF_CPU_CYCLES ||
         code == PERF_COUNT_HW_INSTRUCTIONS))
        return LEAST_CYCLE_PERIOD;
    return 1;
}

int config_check_period(const struct event *event, uint64_t period)
{
    if (period && event->kind == EVENT_FREE_RUNNING)
        return failure(EOPNOTSUPP, "%s cannot interrupt, so it takes no period", event->spec);
    if (period && (period < least_period(event) || period > INT64_MAX))
        return failure(ERANGE, "the period of %s must be from %" PRIu64 " to 2^63 - 1, or 0",
                       event->spec, least_period(event));
    return 0;
}

static int check_value(const struct pmu_config *config, int index, enum pmu_attribute attribute,
                       uint64_t value)
{
    if (attribute == PMU_TYPE || attribute == PMU_CODE)
        return failure(EROFS, "PMU_TYPE and PMU_CODE can only be read; add a raw event instead");
    if (attribute == PMU_PERIOD)
        return config_check_period(&config->events.items[index], value);
    if (attribute == PMU_SIGNAL)
        return watch_check_signal(value);
    return value > 1 ? failure(ERANGE, "this attribute is 0 or 1, not %" PRIu64, value) : 0;
}

static bool is_of_whole(enum pmu_attribute attribute)
{
    return attribute == PMU_EXCLUSIVE || attribute == PMU_SIGNAL;
}

static int check_target(const struct pmu_config *config, int event, enum pmu_attribute attribute)
{
    if (!config)
        return failure_null(config);
    if ((unsigned)attribute > PMU_SIGNAL)
        return failure(EINVAL, "libpmu %s has no attribute %d", PMU_VERSION, (int)attribute);
    if (!is_of_whole(attribute))
        return config_check_index(config, event);
    if (event != PMU_ALL)
        return failure(EINVAL, "this attribute belongs to the whole configuration; give PMU_ALL");
    return 0;
}

static void set(struct pmu_config *config, int index, enum pmu_attribute attribute, uint64_t value)
{
    struct event *events = config->events.items;

    if (attribute == PMU_USER)
        events[index].exclude_user = !value;
    else if (attribute == PMU_KERNEL)
        events[index].exclude_kernel = !value;
    else if (attribute == PMU_HYPERVISOR)
        events[index].exclude_hv = !value;
    else if (attribute == PMU_PERIOD)
        config->periods[index] = value;
    else if (attribute == PMU_EXCLUSIVE)
        config->exclusive = value;
    else
        config->signal = (int)value;
}

int pmu_config_set(struct pmu_config *config, int event, enum pmu_attribute attribute,
                   uint64_t value)
{
    bool on_each_event = event == PMU_ALL && !is_of_whole(attribute);
    int first = on_each_event ? 0 : event;
    int result = check_target(config, first, attribute);

    if (result < 0)
        return result;

    int last = on_each_event ? pmu_config_count(config) - 1 : event;

    for (int i = first; result == 0 && i <= last; i++)
        result = check_value(config, i, attribute, value);
    for (int i = first; result == 0 && i <= last; i++)
        set(config, i, attribute, value);
    return result;
}

static uint64_t get(const struct pmu_config *config, int index, enum pmu_attribute attribute)
{
    const struct event *events = config->events.items;

    switch (attribute) {
    case PMU_USER:
        return !events[index].exclude_user;
    case PMU_KERNEL:
        return !events[index].exclude_kernel;
    case PMU_HYPERVISOR:
        return !events[index].exclude_hv;
    case PMU_PERIOD:
        return config->periods[index];
    case PMU_TYPE:
        return events[index].encodings->type;
    case PMU_CODE:
        return events[index].encodings->config;
    case PMU_EXCLUSIVE:
        return config->exclusive;
    default:
        return (uint64_t)config->signal;
    }
}

int pmu_config_get(const struct pmu_config *config, int event, enum pmu_attribute attribute,
                   uint64_t *value)
{
    if (!value)
        return failure_null(value);

    int result = check_target(config, event, attribute);

    if (result == 0)
        *value = get(config, event, attribute);
    return result;
}
