/* The plan's events, as one group on each CPU, so that they are multiplexed together or not at all.
 */
#pragma once

#include "profile/plan.h"

struct sample_group {
    uint32_t cpu, count;
    int fds[1 + WITH_LIMIT]; /* the sampled event leads */
};

struct sample_groups {
    struct sample_group *items;
    size_t count;
};

/* They start disabled. */
int sample_groups_open(struct sample_groups *groups, const struct profile_plan *plan,
                       struct error *error);
void sample_groups_close(struct sample_groups *groups);
int sample_groups_enable(const struct sample_groups *groups, bool on);
