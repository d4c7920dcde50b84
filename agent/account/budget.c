#include "account/budget.h"

#include <math.h>
#include <sys/param.h>

#include "base/clock.h"

#define SHORTEST_JUDGEMENT_NS (50 * NS_PER_MS)
/* About a usual drain. Otherwise each lull would earn the next storm a whole second's budget. */
#define SHORTEST_SAMPLING_NS (950 * NS_PER_MS)

constexpr uint64_t ENOUGH_TIMINGS = 32; /* for a price; earlier drains make up the number */
constexpr double MOST_SAMPLES_PER_SECOND = 1000;
/* Of the budget. The rest is for drawing the samples, and lets a run of them through. */
constexpr double SAMPLES_PART = 0.6;
/* Just over a usual drain, so that a CPU within its budget causes no more of them. */
constexpr double ALARM_SECONDS = 1.1;

void budget_learn_price(struct budget *budget, uint64_t count, int64_t ns)
{
    uint64_t earlier = MIN(budget->price_weight, ENOUGH_TIMINGS - MIN(count, ENOUGH_TIMINGS));

    budget->price_weight = earlier + count;
    if (count)
        budget->reading_ns = fmax(
            (budget->reading_ns * (double)earlier + (double)ns) / (double)budget->price_weight, 1);
}

void budget_judge(struct budget *budget, uint64_t now_ns, uint64_t stints)
{
    uint64_t span_ns = now_ns - budget->judged_ns;
    double cost = budget->reading_ns * (double)(stints - budget->stints) /
                  (double)MAX(span_ns, SHORTEST_JUDGEMENT_NS);

    bool is_early = budget->exceeded ? span_ns < SHORTEST_SAMPLING_NS
                                     : span_ns < SHORTEST_JUDGEMENT_NS && cost <= budget->share;

    if (budget->share == 0 || is_early)
        return;
    budget->exceeded = cost > (budget->exceeded ? budget->share / 2 : budget->share);
    budget->judged_ns = now_ns;
    budget->stints = stints;
}

struct sampling budget_sampling(const struct budget *budget)
{
    if (!budget->exceeded)
        return (struct sampling){};

    double fee_ns = fmin(budget->reading_ns / budget->share, 0x1p50);
    /* A sample takes two readings. */
    double spacing_ns = fmax(2 * fee_ns / SAMPLES_PART, NS_PER_SECOND / MOST_SAMPLES_PER_SECOND);

    return (struct sampling){(uint64_t)fmin(spacing_ns, UINT32_MAX), (uint64_t)fee_ns};
}

uint64_t budget_alarm(const struct budget *budget)
{
    if (budget->share == 0 || budget->exceeded || !budget->price_weight)
        return 0;
    return budget->stints +
           (uint64_t)ceil(ALARM_SECONDS * NS_PER_SECOND * budget->share / budget->reading_ns);
}
