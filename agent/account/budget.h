/* When a CPU leaves exact accounting, and how often its events then interrupt. */
#pragma once

#include <stdint.h>

#include "records.h"

struct budget {
    bool exceeded;
    double read_ns; /* per switch, as last measured in exact accounting */
    uint64_t judged_ns, switches;
    struct switch_timing timing;
};

/* Updates `exceeded` from a CPU's totals so far. `share` is the fraction of the CPU to allow. */
void budget_judge(struct budget *budget, double share, uint64_t now_ns, uint64_t switches,
                  const struct switch_timing *timing);

struct period_request {
    double events_per_second;
    double interrupts_per_second;
    uint64_t shortest;
    unsigned int *seed;
};

/* A prime, and another each time, so that no loop stays in step with it; or 1, for a rare event
 * that may interrupt every time. */
uint64_t budget_choose_period(const struct period_request *request);

#define NO_SAMPLE_LIMIT UINT64_MAX

/* How often each of a CPU's events should interrupt, if the kernel throttles at `sample_limit`. */
double budget_interrupt_rate(uint32_t events, uint64_t sample_limit);
