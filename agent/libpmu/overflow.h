/* From the kernel's overflow signals to the callback. */
#pragma once

#include "libpmu/counters.h"

/* Does nothing without a callback. */
int overflow_attach(struct pmu_counters *counters);
void overflow_detach(struct pmu_counters *counters, bool same_process);

/* A throttled event stops counting while its running time goes on, so only its ring tells. Sets
 * `interrupted` if that has happened since the last call. */
void overflow_note_throttling(struct pmu_counters *counters);
