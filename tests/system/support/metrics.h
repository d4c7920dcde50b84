/* A parsed scrape, and sums over it. */
#pragma once

#include <stddef.h>

struct sample {
    const char *series; /* as printed: the name and the labels */
    double value;
};

struct metrics {
    const char *text;
    struct sample *samples; /* sorted by series */
    size_t count;
    const struct metrics *previous; /* the same agent's scrape before this one, if any */
    double asked_at, answered_at;   /* in monotonic seconds */
};

/* Fails the test on a line that is no sample, and on a series that appears twice. */
struct metrics *metrics_parse(const char *text);

/* A selector is a family, with or without some of its labels, spelled as in the scrape:
 * pmu_cpu_seconds_total{state="busy"}. The functions take it as a printf format. */
#define SELECTOR(position) __attribute__((format(printf, position, (position) + 1)))

bool sample_matches(const struct sample *sample, const char *selector);
const struct sample *metrics_find(const struct metrics *metrics, const char *series);
size_t metrics_count(const struct metrics *metrics, const char *selector, ...) SELECTOR(2);
/* Fails the test if nothing matches: an absent series is not a zero. */
double metrics_sum(const struct metrics *metrics, const char *selector, ...) SELECTOR(2);

/* Two scrapes, of which the later one must have the series. A new series rises from zero. */
struct span {
    const struct metrics *before, *after;
};

double span_rise(struct span span, const char *selector, ...) SELECTOR(2);
double comm_rise(struct span span, const char *count, const char *comm);
double cgroup_rise(struct span span, const char *count, const char *cgroup);
double process_rise(struct span span, const char *count, int pid);
