/* The collector's process: drains, keeps the totals, and answers the HTTP process. */
#pragma once

#include "account/settings.h"
#include "export/http_process.h"
#include "export/totals.h"

struct service_settings {
    uint64_t interval_ns;
    const char *socket;
    struct http_settings http;
    struct export_settings export;
};

extern const struct option_spec service_options[];

/* Runs until SIGINT or SIGTERM. */
int service_run(const struct service_settings *settings, const struct count_request *request,
                struct error *error);
