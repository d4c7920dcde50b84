/* A named profile, written in each format. */
#pragma once

#include <stdio.h>

#include "profile/plan.h"
#include "profile/profile.h"

struct profile_report {
    const struct profile *profile;
    const struct profile_plan *plan;
    const char *title; /* as clean as a function's name */
    uint64_t wall_ns, elapsed_ns;
    uint64_t row_limit; /* of a table; 0 for none */
};

void profile_write_table(const struct profile_report *report, FILE *out);
void profile_write_edges(const struct profile_report *report, FILE *out);
void profile_write_folded(const struct profile_report *report, FILE *out);
void profile_write_svg(const struct profile_report *report, FILE *out);
void profile_write_pprof(const struct profile_report *report, FILE *out);

/* The stacks that have one process name and the same function names. */
struct folded {
    const struct stack *stack; /* one of them */
    struct sample_counts counts;
};

/* Sorted by name from the outermost frame in. The caller frees them. */
struct folded *profile_fold(const struct profile *profile, size_t *count);

/* Level 0 is the process, which has no function; the innermost frame's level is the depth. */
const struct function *stack_function(const struct stack *stack, uint32_t level);
int stack_compare_level(const struct stack *a, const struct stack *b, uint32_t level);

/* An event's count as people read it: 1234, 5.67M, or for a clock 0.250s. */
struct amount {
    char text[24];
};

struct amount amount_of(const struct event *event, uint64_t count);

/* Of the plan's nth event. That of the sampled one is the sum of its periods. */
static inline uint64_t count_of(const struct sample_counts *counts, uint32_t nth)
{
    return nth ? counts->window.events[nth] : counts->weight;
}

static inline double percent_of(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}
