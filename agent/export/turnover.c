#include "export/turnover.h"

#include <math.h>

#include "base/clock.h"

/* Of the hour's series, these can be had at once. The rest come evenly, so no hour has more. */
constexpr double BURST_SHARE = 0.25;

constexpr double SHARE_AT_HALF = 0.001;
constexpr double SHARE_FOR_THE_LAST = 0.3;

double share_needed(double left)
{
    if (left >= 0.5)
        return 0;
    return SHARE_FOR_THE_LAST * pow(SHARE_AT_HALF / SHARE_FOR_THE_LAST, 2 * left);
}

void turnover_refill(struct turnover *turnover, uint64_t now_ns)
{
    double hours = (double)(now_ns - turnover->refilled_ns) / (double)NS_PER_HOUR;

    turnover->spent = fmax(0, turnover->spent - hours * (1 - BURST_SHARE) * turnover->per_hour);
    turnover->refilled_ns = now_ns;
}

bool turnover_take(struct turnover *turnover, uint64_t series, double share)
{
    double spent = turnover->spent + (double)series, burst = BURST_SHARE * turnover->per_hour;

    if (spent > burst || share < share_needed(1 - spent / burst))
        return false;
    turnover->spent = spent;
    return true;
}
