/* The counting options that pmu-agent and pmu-top share. */
#pragma once

#include "base/options.h"
#include "event/event.h"

enum accounting {
    ACCOUNTING_AUTO,
    ACCOUNTING_EXACT,
    ACCOUNTING_OVERFLOW,
};

extern const char *const accounting_names[];

struct count_settings {
    struct option_strings events;
    bool skip_unsupported;
    enum accounting accounting;
    double budget; /* a fraction of each CPU */
    const char *cpus;
    uint64_t max_records;  /* 0 to size it by the CPUs */
    bool mark_descendants; /* sets ROW_DESCENDANT; not an option */
};

extern const struct option_spec count_options[];

/* The settings, checked against this machine. */
struct count_request {
    struct count_settings settings;
    struct event_list events;
    struct cpu_list cpus;
    uint32_t cpu_limit; /* past the highest of them */
    bool leaves_out_cpus;
    struct cpu_list tickless; /* in nohz_full, chosen or not */
};

/* A failure here is one of usage. */
int count_request_make(struct count_request *request, const struct count_settings *settings,
                       struct error *error);
void count_request_destroy(struct count_request *request);
