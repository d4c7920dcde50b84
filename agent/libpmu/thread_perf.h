/* The perf_event system calls as they apply to one thread, and what their errors mean there. */
#pragma once

#include <sys/types.h>

#include "event/event.h"

/* Says why perf_open_attr failed and what would help, and returns `result`. */
int thread_perf_explain(const struct event *event, const struct perf_event_attr *attr, pid_t tid,
                        int result, struct error *error);

/* Has the kernel send `signal` to thread `tid` at each overflow. */
int thread_perf_signal(int fd, pid_t tid, int signal, struct error *error);
