/* Events as one thread counts them: in the order given, with none merged, built in or left out. */
#pragma once

#include "event/event.h"

/* Appends the events of `text`, or none if one is bad or the list would pass `limit` (-E2BIG).
 * `sysfs` is NULL for /sys. */
int thread_events_add(struct event_list *list, const char *text, size_t limit, const char *sysfs,
                      struct error *error);

/* `copy` is to be destroyed even if this fails. */
int thread_events_copy(struct event_list *copy, const struct event_list *list, struct error *error);

/* A thread moves between kinds of core, so it needs a group of counters on each PMU that has all
 * of the hardware events. Finds the nth such group's encodings; false if there are not that many.
 */
bool thread_events_group(const struct event_list *list, size_t nth,
                         const struct event_encoding **encodings);
