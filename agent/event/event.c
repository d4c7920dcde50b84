#include "event/event.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

const struct event_encoding *event_encoding_on(const struct event *event, uint32_t cpu)
{
    for (size_t i = 0; cpu < CPU_LIMIT && i < event->encoding_count; i++)
        if (cpu_list_has(&event->encodings[i].cpus, cpu))
            return &event->encodings[i];
    return nullptr;
}

const struct event_encoding *event_encoding_for(const struct event *event, const char *pmu)
{
    for (size_t i = 0; i < event->encoding_count; i++)
        if (strcmp(event->encodings[i].pmu, pmu) == 0)
            return &event->encodings[i];
    return nullptr;
}

int event_add_encoding(struct event *event, const struct event_encoding *encoding,
                       struct error *error)
{
    if (event_encoding_for(event, encoding->pmu))
        return 0;

    struct event_encoding *all =
        reallocarray(event->encodings, event->encoding_count + 1, sizeof(*all));

    if (!all)
        return error_set(error, ENOMEM, "out of memory");
    all[event->encoding_count++] = *encoding;
    event->encodings = all;
    return 0;
}

void event_fill_attr(const struct event *event, const struct event_encoding *encoding,
                     struct perf_event_attr *attr)
{
    *attr = (struct perf_event_attr){
        .size = sizeof(*attr),
        .type = encoding->type,
        .config = encoding->config,
        .config1 = encoding->config1,
        .config2 = encoding->config2,
        .exclude_user = event->exclude_user,
        .exclude_kernel = event->exclude_kernel,
        .exclude_hv = event->exclude_hv,
        .exclude_host = event->exclude_host,
        .exclude_guest = event->exclude_guest,
        .exclude_idle = event->exclude_idle,
        .precise_ip = event->precise_ip & 3U,
    };
}
