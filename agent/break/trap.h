/* A counter whose overflow has the kernel send its thread SIGSTOP, with no help from us, and
 * records where the thread was. */
#pragma once

#include <sys/types.h>

#include "event/event.h"

struct trap {
    int fd; /* readable once sprung; hangs up when the thread is gone */
    struct perf_event_mmap_page *ring;
};

/* What the overflow recorded. */
struct trap_sample {
    struct perf_event_header header;
    uint64_t address, count;
    uint64_t depth;
    uint64_t stack[]; /* innermost first, with a PERF_CONTEXT_ marker before each mode's part */
};

/* Counts from now or, `at_exec`, from the thread's next exec. Close it even if this fails. */
int trap_set(struct trap *trap, const struct event *event, uint64_t count, pid_t tid, bool at_exec,
             struct error *error);
/* Accepts one whose `fd` is -1. */
void trap_close(struct trap *trap);

/* NULL until it has sprung. It lasts until trap_close. */
const struct trap_sample *trap_sample(const struct trap *trap);

/* Fails if the event has lost its place on the PMU. */
int trap_read(const struct trap *trap, uint64_t *count, struct error *error);

/* After this it sends no more signals. */
void trap_disarm(const struct trap *trap);
