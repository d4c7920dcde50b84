/* From the kernel's overflow signals to the callback. */
#pragma once

#include "libpmu/counters.h"

/* Sets counters->watch, for watch_remove. Does nothing without a callback. */
int overflow_attach(struct pmu_counters *counters);
