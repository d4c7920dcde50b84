/* A configuration's life, and its events. */
#include "libpmu/config.h"

#include <errno.h>
#include <signal.h>

#include "base/cleanup.h"
#include "libpmu/events.h"
#include "libpmu/failure.h"

int pmu_config_new(struct pmu_config **config, const char *events)
{
    if (!config)
        return failure_null(config);
    if (!(*config = calloc(1, sizeof(**config))))
        return failure(ENOMEM, "out of memory");
    /* It is ignored by default, so one still pending at exec does no harm. */
    (*config)->signal = SIGURG;

    int result = events ? pmu_config_add(*config, events) : 0;

    if (result < 0)
        pmu_config_free(TAKE_PTR(*config));
    return result;
}

void pmu_config_free(struct pmu_config *config)
{
    if (config)
        event_list_destroy(&config->events);
    free(config);
}

int pmu_config_add(struct pmu_config *config, const char *events)
{
    int first = pmu_config_count(config);

    if (first < 0)
        return first;
    if (!events)
        return failure_null(events);

    struct error error;
    int result = thread_events_add(&config->events, events, PMU_EVENT_LIMIT, nullptr, &error);

    return failure_keep(result, &error) ?: first;
}

int pmu_config_on_overflow(struct pmu_config *config, pmu_callback *callback, void *argument)
{
    if (!config)
        return failure_null(config);
    config->callback = callback;
    config->argument = argument;
    return 0;
}

int pmu_config_count(const struct pmu_config *config)
{
    return config ? (int)config->events.count : failure_null(config);
}

const char *pmu_config_name(const struct pmu_config *config, int event)
{
    return config_check_index(config, event) < 0 ? nullptr : config->events.items[event].spec;
}

int config_check_index(const struct pmu_config *config, int event)
{
    int count = pmu_config_count(config);

    if (count < 0)
        return count;
    if (event < 0 || event >= count)
        return failure(ENOENT, "there is no event %d; the configuration has %d, numbered from 0",
                       event, count);
    return 0;
}

size_t config_hardware_count(const struct pmu_config *config)
{
    size_t count = 0;

    for (size_t i = 0; i < config->events.count; i++)
        count += config->events.items[i].kind == EVENT_HARDWARE;
    return count;
}

int config_check_whole(const struct pmu_config *config)
{
    bool overflows = false;

    if (config->events.count == 0)
        return failure(EINVAL, "the configuration has no event; add one with pmu_config_add");
    for (size_t i = 0; i < config->events.count; i++) {
        const struct event *event = &config->events.items[i];

        if (event->exclude_user && event->exclude_kernel && event->exclude_hv)
            return failure(EINVAL, "%s counts in no mode; set PMU_USER or PMU_KERNEL", event->spec);
        overflows = overflows || config->periods[i];
    }
    if (overflows && !config->callback)
        return failure(EINVAL, "a period needs a callback; set one with pmu_config_on_overflow");
    if (!overflows && config->callback)
        return failure(EINVAL, "the callback would never run; set PMU_PERIOD on an event");
    if (config->exclusive && config_hardware_count(config) == 0)
        return failure(EINVAL, "PMU_EXCLUSIVE needs a hardware event, such as cycles");
    return 0;
}
