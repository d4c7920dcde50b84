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

static int check_flag(uint64_t value)
{
    return value > 1 ? failure(ERANGE, "this attribute is 0 or 1, not %" PRIu64, value) : 0;
}

static int check_value(const struct event *event, enum pmu_attribute attribute, uint64_t value)
{
    if (attribute == PMU_TYPE || attribute == PMU_CODE)
        return failure(EROFS, "PMU_TYPE and PMU_CODE can only be read; add a raw event instead");
    return attribute == PMU_PERIOD ? config_check_period(event, value) : check_flag(value);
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

static void set_on_event(struct pmu_config *config, size_t index, enum pmu_attribute attribute,
                         uint64_t value)
{
    struct event *event = &config->events.items[index];

    if (attribute == PMU_USER)
        event->exclude_user = !value;
    else if (attribute == PMU_KERNEL)
        event->exclude_kernel = !value;
    else if (attribute == PMU_HYPERVISOR)
        event->exclude_hv = !value;
    else
        config->periods[index] = value;
}

static int set_on_whole(struct pmu_config *config, enum pmu_attribute attribute, uint64_t value)
{
    int result = attribute == PMU_SIGNAL ? watch_check_signal(value) : check_flag(value);

    if (result < 0)
        return result;
    if (attribute == PMU_SIGNAL)
        config->signal = (int)value;
    else
        config->exclusive = value;
    return 0;
}

int pmu_config_set(struct pmu_config *config, int event, enum pmu_attribute attribute,
                   uint64_t value)
{
    int first = event == PMU_ALL && !is_of_whole(attribute) ? 0 : event;
    int result = check_target(config, first, attribute);

    if (result < 0)
        return result;
    if (is_of_whole(attribute))
        return set_on_whole(config, attribute, value);

    size_t end = event == PMU_ALL ? config->events.count : (size_t)event + 1;

    for (size_t i = (size_t)first; result == 0 && i < end; i++)
        result = check_value(&config->events.items[i], attribute, value);
    for (size_t i = (size_t)first; result == 0 && i < end; i++)
        set_on_event(config, i, attribute, value);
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
