/* The perf_event system calls, and what their errors mean. */
#pragma once

#include <sys/types.h>

#include "event/event.h"
#include "records.h"

#define PERF_PARANOID_PATH "/proc/sys/kernel/perf_event_paranoid"
#define PERF_SAMPLE_LIMIT_PATH "/proc/sys/kernel/perf_event_max_sample_rate"

/* Whether KVM hands the core PMU over to its guests, so that our events must leave them out. */
bool perf_hides_guests(void);

/* Returns the descriptor or a negative errno. Leaves guests out where the PMU or KVM demands it. */
int perf_open_attr(const struct perf_event_attr *attr, pid_t tid, int cpu, int leader);

/* Arm's driver leaves a disabled leader out when it checks that a group fits, unless exec would
 * enable it. That never happens to an event of a CPU, or to one that exec closes. */
static inline void perf_start_disabled(struct perf_event_attr *attr, bool disabled)
{
    attr->disabled = attr->enable_on_exec = disabled;
}

/* Opens an event on one CPU or, with `cpu` -1, on the calling thread. A period makes it interrupt.
 * The leader of a group starts disabled. Returns the descriptor or a negative errno. */
int perf_open(const struct event *event, const struct event_encoding *encoding, int cpu, int leader,
              uint64_t period);

/* Some events, such as Intel's top-down metrics, open only beside a leader that has no period.
 * `leader_encoding` may be NULL. */
bool perf_opens_beside(const struct event *leader, const struct event_encoding *leader_encoding,
                       const struct event *event, const struct event_encoding *encoding,
                       uint32_t cpu);

int perf_read(int fd, struct perf_reading *reading);

/* Whether perf_open's result means that this machine cannot count the event. */
bool perf_is_unsupported(int result);

/* Says why perf_open failed and what would help, and returns `result`. */
int perf_explain(const struct event *event, int result, struct error *error);

/* Maps the smallest ring, to learn whether the kernel has written to it. NULL on failure. */
const struct perf_event_mmap_page *perf_ring_map(int fd);
void perf_ring_unmap(const struct perf_event_mmap_page *ring);
uint64_t perf_ring_written(const struct perf_event_mmap_page *ring);
/* For a ring that gets no samples: whether an event was stopped after `since` bytes were written.
 */
bool perf_ring_has_throttling(const struct perf_event_mmap_page *ring, uint64_t since);
