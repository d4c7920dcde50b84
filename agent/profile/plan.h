/* What to sample: the options, and the events that they come to on this machine. */
#pragma once

#include "base/options.h"
#include "event/event.h"
#include "profile_records.h"

#define NOT_GIVEN UINT64_MAX

struct sampling_settings {
    struct option_strings events, with;
    uint64_t period, frequency; /* or NOT_GIVEN */
    const char *cpus;
    bool no_stacks, branches;
    uint64_t max_stacks;
};

struct profile_plan {
    struct event_list sampled, with;
    const struct event *events[1 + WITH_LIMIT]; /* the sampled one, then those read with it */
    uint32_t event_count;
    uint64_t period, frequency; /* one is 0; a clock always has a period */
    struct cpu_list online, cpus;
    bool stacks, branches;
    uint32_t max_stacks;
};

/* Refuses whatever cannot work; -EINVAL means bad usage. Nothing is left running. */
int profile_plan_make(struct profile_plan *plan, const struct sampling_settings *settings,
                      struct error *error);
void profile_plan_destroy(struct profile_plan *plan);
