#pragma once

#include "service/state.h"

/* The configuration and the coverage as JSON, which the caller frees. */
int service_status(const struct service *service, bool with_registers, char **text,
                   struct error *error);
