/* The thread to stop, as /proc shows it. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct target {
    pid_t pid, tid;
};

/* Refuses a thread that we could not stop. */
int target_find(struct target *target, pid_t tid, struct error *error);

/* By a signal or under a debugger. */
bool target_is_stopped(const struct target *target);

/* Returns once it has stopped; -ESRCH if it ends instead. */
int target_stop(const struct target *target, struct error *error);
