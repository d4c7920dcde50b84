/* The CPUs that are online, and on which nothing is counted. */
#pragma once

#include "account/settings.h"

/* Returns a descriptor for unwatched_find, or -1 if every CPU is chosen. It stays open, since
 * closing one at each drain would have RCU wake an idle CPU. */
int unwatched_open(const struct count_request *request);

/* Brings `unwatched` up to date, and logs a change. */
void unwatched_find(int fd, const struct count_request *request, struct cpu_list *unwatched);
