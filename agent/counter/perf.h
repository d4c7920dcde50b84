/* The perf_event system calls, and what their errors mean. */
#pragma once

#include <sys/types.h>

#include "event/event.h"
#include "records.h"

/* Returns the descriptor or a negative errno. */
int perf_open_attr(const struct perf_event_attr *attr, pid_t tid, int cpu, int leader);

/* Opens an event on one CPU or, with `cpu` -1, on the calling thread. A period makes it interrupt.
 * The leader of a group starts disabled. Returns the descriptor or a negative errno. */
int perf_open(const struct event *event, const struct event_encoding *encoding, int cpu, int leader,
              uint64_t period);
int perf_read(int fd, struct perf_reading *reading);

/* Whether perf_open's result means that this machine cannot count the event. */
bool perf_is_unsupported(int result);

/* Says why perf_open failed and what would help, and returns `result`. */
int perf_explain(const struct event *event, int result, struct error *error);

/* Maps the smallest ring, to learn whether the kernel has written to it. NULL on failure. */
const struct perf_event_mmap_page *perf_ring_map(int fd);
void perf_ring_unmap(const struct perf_event_mmap_page *ring);
uint64_t perf_ring_written(const struct perf_event_mmap_page *ring);
