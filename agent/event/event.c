#include "event/event.h"

const struct event_encoding *event_encoding_on(const struct event *event, uint32_t cpu)
{
    for (size_t i = 0; cpu < CPU_LIMIT && i < event->encoding_count; i++)
        if (cpu_list_has(&event->encodings[i].cpus, cpu))
            return &event->encodings[i];
    return NULL;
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
