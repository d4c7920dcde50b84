/* Letting a thread run up to its count, and reporting how that went. */
#pragma once

#include <sys/types.h>

#include "base/options.h"
#include "event/event.h"

struct break_settings {
    struct option_strings events;
    uint64_t count;
    pid_t tid; /* 0 for `command` */
    char *const *command;
    bool resume, json;
};

/* Returns the exit status. */
int run_to_count(const struct break_settings *settings, const struct event *event);
