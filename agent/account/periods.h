/* After how many counts each of a CPU's events interrupts. */
#pragma once

#include "account/cpu.h"

/* Sets them all from the last drain, and the number of overflows at which the agent is woken. */
void periods_tune(struct watched_cpu *cpu, const struct cpu_context *context);

/* Whether an event in overflow accounting has counted for several periods during this drain, and
 * none of that was charged. `charged` is its reading at its last charge. */
bool periods_passed_unseen(const struct watched_cpu *cpu, uint32_t event, uint64_t charged);
