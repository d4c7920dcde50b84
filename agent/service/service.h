/* The collector's process: drains, keeps the totals, and answers the HTTP process and the socket.
 */
#pragma once

#include "service/configuration.h"

/* Runs until SIGINT or SIGTERM. Takes the configuration, and frees it. */
int service_run(struct configuration *configuration, struct error *error);
