/* Older kernels, 6.1 among them, give every Zen the stall events of the first. From Zen 2 on, those
 * codes count something else. */
#pragma once

#include "event/pmu.h"

constexpr int ZEN2_FRONTEND_STALL_CODE =
    0xa9; /* the op queue is empty; nothing counts back-end stalls */

bool zen_has_stale_stall_codes(const struct pmu_set *pmus);
