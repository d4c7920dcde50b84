/* The running agent, and what changes it. */
#pragma once

#include "account/collector.h"
#include "control/server.h"
#include "export/page.h"
#include "service/configuration.h"

struct service {
    struct configuration *started;  /* where it listens, which no reload changes */
    struct configuration *current;  /* the last good one */
    struct configuration *counting; /* the one that the collector borrows */
    uint64_t started_ns;
    struct http_process http;
    struct control_server control;
    struct collector *collector;
    struct totals totals;
    struct page page;
    bool page_is_current;
    bool paused;
    uint64_t resume_ns; /* 0 if the pause has no end */
};

void service_drain(struct service *service);
int service_pause(struct service *service, bool paused, uint64_t duration_ns, struct error *error);

/* Logs the outcome. If the new configuration is bad, the old one goes on. */
void service_reload(struct service *service);

/* Says how many hardware counters are left for others. */
void service_log_free_counters(const struct service *service);

/* Frees the configuration unless the service still uses it. */
void service_release(const struct service *service, struct configuration *configuration);
