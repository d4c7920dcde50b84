/* Starts and stops the process that speaks HTTP. */
#pragma once

#include <sys/types.h>

#include "http/listener.h"
#include "http/secrets.h"

struct http_settings {
    struct listen_address address;
    const char *user;
    struct secret_paths secrets;
};

extern const struct option_spec http_options[];

/* Finds, without starting anything, the mistakes in the settings and in the files that they name.
 */
int http_settings_check(const struct http_settings *settings, struct error *error);

struct http_process {
    pid_t pid;
    int channel;
    struct listen_address address;
    const char *scheme;
};

/* Call it before opening anything privileged, which the new process would inherit. It returns
 * once that process is serving. */
int http_process_start(struct http_process *process, const struct http_settings *settings,
                       struct error *error);
void http_process_stop(struct http_process *process);
