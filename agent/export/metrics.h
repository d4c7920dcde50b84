/* Our metric families. */
#pragma once

#include <stdio.h>

#include "export/totals.h"

/* Writes a scrape of published totals. `agent_cpu_ns` is what our own processes have used. */
void metrics_write(FILE *out, struct totals *totals, uint64_t agent_cpu_ns);
