/* What every panel must show for the two recorded hosts, which are the job "guest". */
#pragma once

#include "board.h"

void check_recorded_panels(const struct server *server, struct span whole_span,
                           struct span poor_span);
