/* All that the command line and the file say, checked against this machine. */
#pragma once

#include "account/settings.h"
#include "export/totals.h"
#include "http/server_process.h"
#include "service/config_file.h"

struct configuration {
    struct config_file file;
    uint64_t interval_ns;
    const char *socket; /* NULL for none */
    const char *socket_group;
    struct http_settings http;
    struct export_settings export;
    struct count_request request;
    int argc;
    char **argv;
};

/* Returns NULL, all having been said, if the program should end with `exit_status`. */
struct configuration *configuration_read(int argc, char **argv, int *exit_status);
void configuration_free(struct configuration *configuration);

/* Whether one collector would serve both. */
bool configuration_counts_alike(const struct configuration *a, const struct configuration *b);
