/* Our metric families. */
#pragma once

#include "export/exposition.h"
#include "export/totals.h"

/* Writes a scrape of published totals. `agent_cpu_ns` is what our own processes have used. */
void metrics_write(struct exposition *page, struct totals *totals, uint64_t agent_cpu_ns);
