/* From the kernel's overflow signals to the callback. */
#pragma once

#include "libpmu/counters.h"

/* Does nothing without a callback. */
int overflow_attach(struct pmu_counters *counters);
void overflow_detach(struct pmu_counters *counters, bool same_process);
