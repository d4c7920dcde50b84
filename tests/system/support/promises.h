/* What must hold between any two successive scrapes of one agent. */
#pragma once

#include "metrics.h"

/* Conserved: for every count, the rises by comm, by cgroup and by busy CPU have equal sums.
 * Monotonic: no counter falls, and no CPU gains more time than has passed.
 * Honest: nothing is counted as unknown unless a loss is counted too. */
void check_promises(struct span span);
