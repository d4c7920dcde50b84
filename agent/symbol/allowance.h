/* What one run may spend on files that the sampled processes control. */
#pragma once

#include <stdint.h>

enum allowance {
    ALLOWANCE_ELF,       /* memory for headers and symbols */
    ALLOWANCE_JIT,       /* memory for maps and their symbols */
    ALLOWANCE_CHECKSUMS, /* reading, which holds up the sampling */
    ALLOWANCE_COUNT
};

extern uint64_t allowance_bytes_left[ALLOWANCE_COUNT];

/* Takes all or nothing. The first refusal of each kind is logged. */
bool allowance_take(enum allowance allowance, uint64_t bytes);
