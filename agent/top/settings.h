/* pmu-top's command line. */
#pragma once

#include "base/options.h"
#include "top/choice.h"
#include "top/frame.h"
#include "top/subject.h"

#define NOT_GIVEN UINT64_MAX

/* Counters of pmu-top's own, for when it reads from no agent. */
struct own_counters {
    void *context;
    /* Returns a descriptor. When that is readable, `attend` says whether to drain at once. */
    int (*open)(void *context, struct error *error);
    bool (*attend)(void *context);
    const struct snapshot *(*drain)(void *context);
};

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

    struct own_counters counters;
    bool counts_alone; /* whether or not an agent is there */
};

extern const struct option_spec top_options[];

/* Checks the options against each other, and fills in the defaults that depend on others. */
int top_settings_settle(struct top_settings *settings, bool has_counting_option,
                        struct error *error);

/* Which columns there are is known only once counting has begun. Fails with -EINVAL. */
int top_settings_check_sort(const struct top_settings *settings, const struct frame *frame,
                            struct error *error);
