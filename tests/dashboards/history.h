/* A day in the life of the two recorded guests, at the steady rates of their recordings. So every
 * panel has one right value, whatever its time range. */
#pragma once

#include "servers.h"

/* All that a recording counted is counted again in each span of this length. */
constexpr int RECORDING_SECONDS = 10;

/* The job `day` has more than a day of scrapes, and the job `new` five minutes. Both end at `end`.
 */
struct server *history_start(struct span whole, struct span poor, time_t end);
