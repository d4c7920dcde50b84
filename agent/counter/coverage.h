/* How much of the time a counter really ran, and the scaling that follows. */
#pragma once

#include <stdint.h>

#include "records.h"

struct coverage {
    struct perf_reading total;  /* at the last drain */
    struct perf_reading recent; /* during the last drain */
    uint64_t starved_ns;        /* enabled since it last ran */
    bool has_run;
    bool jumped; /* the counter stepped back during the last drain, whose count is given as 0 */
};

/* Times that are zero, which is how a failed read looks, count as no time. */
void coverage_update(struct coverage *coverage, struct perf_reading total);

bool coverage_is_partial(const struct coverage *coverage);

/* Enabled for so long without running that multiplexing is not the reason. */
bool coverage_is_starved(const struct coverage *coverage);

/* It has had a counter, and is not starved. */
bool coverage_is_up(const struct coverage *coverage);

/* Estimates what would have been counted at full coverage, during the last drain. */
uint64_t coverage_scale(const struct coverage *coverage, uint64_t count);
