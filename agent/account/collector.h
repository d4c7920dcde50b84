/* Counts from its opening on, and turns each drain into a snapshot. Needs privilege. */
#pragma once

#include "account/settings.h"
#include "base/cleanup.h"
#include "snapshot/snapshot.h"

struct collector;

/* Borrows the request. */
int collector_open(struct collector **opened, const struct count_request *request,
                   struct error *error);
void collector_close(struct collector *collector);
DEFINE_CLEANUP(struct collector *, collector_close)

/* Valid until the next drain. */
const struct snapshot *collector_drain(struct collector *collector);

/* Hands every hardware counter back to the kernel, or takes them again. Drain just before. */
int collector_pause(struct collector *collector, bool paused, struct error *error);

/* Takes over from a collector that has just been drained for the last time. What this one has
 * counted so far is dropped, so nothing is counted twice. */
void collector_take_over(struct collector *collector, struct collector *predecessor);

/* The descriptor of the counter behind an event's column on a CPU, or -1. */
int collector_counter_fd(const struct collector *collector, uint32_t cpu, int32_t column);

/* Whether any event takes a counter of a core PMU. */
bool collector_uses_hardware(const struct collector *collector);

/* When this is readable, call collector_attend, which says whether to drain at once. */
int collector_fd(const struct collector *collector);
bool collector_attend(struct collector *collector);
