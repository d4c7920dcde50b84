/* Which tasks are looked at. Every condition that is set must hold. */
#pragma once

#include "base/options.h"
#include "snapshot/snapshot.h"

struct pid_list {
    uint32_t items[1024]; /* in order */
    size_t count;
};

struct choice {
    struct pid_list pids;
    char cgroup[CGROUP_NAME_SIZE]; /* and those below it; empty for all */
    bool descendants;
};

option_parser choice_parse_pids;   /* struct pid_list; repeatable */
option_parser choice_parse_cgroup; /* the array above */

bool choice_is_everything(const struct choice *choice);
bool choice_includes(const struct choice *choice, const struct snapshot *snapshot,
                     const struct snapshot_row *row);
