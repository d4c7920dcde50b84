/* pmu-top's command line. */
#pragma once

#include "account/settings.h"
#include "top/choice.h"
#include "top/frame.h"
#include "top/subject.h"

#define LIMIT_NOT_GIVEN UINT64_MAX

struct top_settings {
    enum top_scope scope; /* TOP_SCOPE_COUNT until settled */
    uint64_t delay_ns, frames, limit;
    const char *sort, *filter;
    bool reverse, idle, tree;
    struct choice choice;
    bool live, json, csv;
    const char *output;
    const char *socket;
    char **command; /* NULL if there is none */

    struct count_settings counting;
    bool counts_alone; /* whether or not an agent is there */
};

/* Returns false if the program should end with `exit_status`, all having been said. */
bool top_settings_parse(struct top_settings *settings, int argc, char **argv, int *exit_status);

/* Which columns there are is known only once counting has begun. Fails with -EINVAL. */
int top_settings_check_sort(const struct top_settings *settings, const struct frame *frame,
                            struct error *error);
