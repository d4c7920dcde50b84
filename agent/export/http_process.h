/* Starts and stops the process that speaks HTTP. */
#pragma once

#include <sys/types.h>

#include "export/listener.h"

struct http_settings {
    struct listen_address address;
    const char *user;
};

extern const struct option_spec http_options[];

struct http_process {
    pid_t pid;
    int channel;
    struct listen_address address;
};

/* Call it before opening anything privileged, which the new process would inherit. It returns
 * once that process is serving. */
int http_process_start(struct http_process *process, const struct http_settings *settings,
                       struct error *error);
void http_process_stop(struct http_process *process);
