/* What one run may spend on files that the sampled processes control. */
#pragma once

#include <stdint.h>

enum budget {
    BUDGET_ELF,       /* memory for headers and symbols */
    BUDGET_JIT,       /* memory for maps and their symbols */
    BUDGET_CHECKSUMS, /* reading, which holds up the sampling */
    BUDGET_COUNT
};

extern uint64_t budget_bytes_left[BUDGET_COUNT];

/* Takes all or nothing. The first refusal of each kind is logged. */
bool budget_take(enum budget budget, uint64_t bytes);
