/* Counts from its opening on, and turns each drain into a snapshot. Needs privilege. */
#pragma once

#include "account/settings.h"
#include "account/snapshot.h"
#include "base/cleanup.h"

struct collector;

/* Borrows the request. */
int collector_open(struct collector **collector, const struct count_request *request,
                   struct error *error);
void collector_close(struct collector *collector);
DEFINE_CLEANUP(struct collector *, collector_close)

/* Valid until the next drain. */
const struct snapshot *collector_drain(struct collector *collector);

/* When this is readable, call collector_attend, which says whether to drain at once. */
int collector_fd(const struct collector *collector);
bool collector_attend(struct collector *collector);
