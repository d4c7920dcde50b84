#include "account/budget.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"

#define SHORTEST_JUDGEMENT_NS (50 * NS_PER_MS)

constexpr int FEWEST_SAMPLES = 4;
/* A share's standard error after ten seconds is then at most 0.8 points. */
constexpr int INTERRUPTS_PER_EVENT = 400;
constexpr int INTERRUPTS_PER_CPU = 1600;
constexpr int THROTTLING_MARGIN = 16;
constexpr int SMALLEST_PRIME_PERIOD = 32; /* smaller ones divide the length of too many loops */
constexpr int LONGEST_PERIOD = 1 << 30;

void budget_judge(struct budget *budget, double share, uint64_t now_ns, uint64_t switches,
                  const struct switch_timing *timing)
{
    uint64_t samples = timing->samples - budget->timing.samples;

    if (now_ns - budget->judged_ns < SHORTEST_JUDGEMENT_NS)
        return;
    if (!budget->exceeded && samples >= FEWEST_SAMPLES)
        budget->read_ns = (double)(timing->read_ns - budget->timing.read_ns) / (double)samples;
    if (budget->exceeded || samples >= FEWEST_SAMPLES)
        budget->timing = *timing;

    double cost = budget->read_ns * (double)(switches - budget->switches) /
                  (double)(now_ns - budget->judged_ns);

    budget->exceeded = cost > (budget->exceeded ? share / 2 : share);
    budget->judged_ns = now_ns;
    budget->switches = switches;
}

static bool is_prime(uint32_t odd)
{
    for (uint32_t divisor = 3; divisor * divisor <= odd; divisor += 2)
        if (odd % divisor == 0)
            return false;
    return true;
}

uint64_t budget_choose_period(const struct period_request *request)
{
    double ideal = request->events_per_second / request->interrupts_per_second;

    ideal = fmin(fmax(ideal, (double)request->shortest), LONGEST_PERIOD);
    if (ideal < SMALLEST_PRIME_PERIOD)
        return 1;

    uint32_t period = (uint32_t)(ideal * (1 + 0.25 * rand_r(request->seed) / RAND_MAX)) | 1;

    while (!is_prime(period))
        period += 2;
    return period;
}

double budget_interrupt_rate(uint32_t events, uint64_t sample_limit)
{
    return fmin(fmin(INTERRUPTS_PER_EVENT, (double)INTERRUPTS_PER_CPU / events),
                (double)sample_limit / THROTTLING_MARGIN);
}
