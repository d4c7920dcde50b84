/* What the kernel has written to the overflowing events' rings. */
#pragma once

#include "libpmu/counters.h"

/* Whether a sample has come since the last call. */
bool ring_take_samples(struct member *member);

/* A throttled event stops counting while its running time goes on, so only its ring tells. Sets
 * `interrupted` if that has happened since the last call. */
void ring_note_throttling(struct pmu_counters *counters);
