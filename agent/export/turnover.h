/* The limit on a scope's new series an hour, as a token bucket. */
#pragma once

#include <stdint.h>

struct turnover {
    double per_hour;
    double spent; /* what the bucket lacks, in series */
    uint64_t refilled_ns;
};

void turnover_refill(struct turnover *turnover, uint64_t now_ns);

/* Takes `series` from the bucket, if a newcomer with this share of the recent counts may. */
bool turnover_take(struct turnover *turnover, uint64_t series, double share);

/* The share that a newcomer needs to draw on a stock of which the fraction `left` would remain. The
 * first half is anyone's. The rest asks more the less there is, so that a storm of small newcomers
 * stops where its own share does, and leaves something for a busier one. */
double share_needed(double left);
