/* Every panel, against the arithmetic of two recorded hosts. */
#pragma once

#include "board.h"

/* The server is that of history_start. */
void check_recorded_panels(const struct server *server, const char *job, struct span whole,
                           struct span poor, struct time_range range);
