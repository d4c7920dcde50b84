/* After how many counts each of a CPU's events interrupts. */
#pragma once

#include "account/cpu.h"

/* Sets them all from the last drain, and the number of overflows at which the agent is woken. */
void periods_tune(struct watched_cpu *cpu, const struct cpu_context *context);

/* Whether an event in overflow accounting has counted for several periods during this drain, and
 * none of that was charged. `charged` is its reading at its last charge. */
bool periods_passed_unseen(const struct watched_cpu *cpu, uint32_t event, uint64_t charged);

struct period_request {
    double events_per_second;
    double interrupts_per_second;
    uint64_t shortest;
    unsigned int *seed;
};

/* A prime, and another each time, so that no loop stays in step with it; or 1, for a rare event
 * that may interrupt every time. */
uint64_t periods_choose(const struct period_request *request);

#define NO_SAMPLE_LIMIT UINT64_MAX

/* How often each of a CPU's events should interrupt, if the kernel throttles at `sample_limit`. */
double periods_interrupt_rate(uint32_t events, uint64_t sample_limit);
