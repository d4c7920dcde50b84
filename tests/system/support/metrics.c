#include "metrics.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "sandbox.h"

struct selection {
    char selector[PATH_MAX];
    size_t count;
    double sum;
};

static int compare_series(const void *left, const void *right)
{
    return strcmp(((const struct sample *)left)->series, ((const struct sample *)right)->series);
}

static struct sample parse_sample(char *line)
{
    char *space = strrchr(line, ' '), *end;

    check(space, "no value in: %s", line);

    double value = strtod(space + 1, &end);

    check(end > space + 1 && !*end, "a bad value in: %s", line);
    *space = '\0';
    return (struct sample){line, value};
}

struct metrics *metrics_parse(const char *text)
{
    struct metrics *metrics = sandbox_alloc(sizeof(*metrics));
    char *rest = format("%s", text);
    size_t lines = 1;

    for (const char *at = text; *at; at++)
        lines += *at == '\n';
    metrics->text = text;
    metrics->samples = sandbox_alloc(lines * sizeof(struct sample));
    while (rest) {
        char *line = strsep(&rest, "\n");

        check(rest || !*line, "the last line is cut short: %s", line);
        if (*line && *line != '#')
            metrics->samples[metrics->count++] = parse_sample(line);
    }

    qsort(metrics->samples, metrics->count, sizeof(struct sample), compare_series);
    for (size_t i = 1; i < metrics->count; i++)
        check(compare_series(&metrics->samples[i - 1], &metrics->samples[i]) != 0,
              "%s appears twice", metrics->samples[i].series);
    return metrics;
}

/* Given the brace or comma before a name="value" pair, returns the one after it. */
static const char *skip_label(const char *at)
{
    bool quoted = false;

    for (at++; *at && (quoted || !strchr(",}", *at)); at++) {
        if (*at == '"')
            quoted = !quoted;
        else if (*at == '\\' && at[1])
            at++;
    }
    return at;
}

static bool starts_label(const char *at)
{
    return *at == '{' || *at == ',';
}

static bool has_label(const char *labels, const char *wanted)
{
    size_t length = (size_t)(skip_label(wanted) - wanted) - 1;

    for (; starts_label(labels); labels = skip_label(labels))
        if (strncmp(labels + 1, wanted + 1, length) == 0)
            return true;
    return false;
}

bool sample_matches(const struct sample *sample, const char *selector)
{
    size_t name_length = strcspn(selector, "{");

    if (strncmp(sample->series, selector, name_length) != 0 ||
        strcspn(sample->series, "{") != name_length)
        return false;
    for (const char *wanted = selector + name_length; starts_label(wanted);
         wanted = skip_label(wanted))
        if (!has_label(sample->series + name_length, wanted))
            return false;
    return true;
}

const struct sample *metrics_find(const struct metrics *metrics, const char *series)
{
    return bsearch(&(struct sample){.series = series}, metrics->samples, metrics->count,
                   sizeof(struct sample), compare_series);
}

static void select_samples(struct selection *selection, const struct metrics *metrics)
{
    selection->count = 0;
    selection->sum = 0;
    for (size_t i = 0; i < metrics->count; i++) {
        if (sample_matches(&metrics->samples[i], selection->selector)) {
            selection->count++;
            selection->sum += metrics->samples[i].value;
        }
    }
}

/* For the variadic functions below, whose last named parameter is the format. */
#define SELECT(selection, metrics, selector_format)                                                \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, selector_format);                                                      \
        vsnprintf((selection)->selector, PATH_MAX, selector_format, arguments);                    \
        va_end(arguments);                                                                         \
        select_samples(selection, metrics);                                                        \
    } while (0)

static double required_sum(const struct selection *selection)
{
    check(selection->count > 0, "the scrape has no %s", selection->selector);
    return selection->sum;
}

size_t metrics_count(const struct metrics *metrics, const char *selector, ...)
{
    struct selection selection;

    SELECT(&selection, metrics, selector);
    return selection.count;
}

double metrics_sum(const struct metrics *metrics, const char *selector, ...)
{
    struct selection selection;

    SELECT(&selection, metrics, selector);
    return required_sum(&selection);
}

double span_rise(struct span span, const char *selector, ...)
{
    struct selection selection;

    SELECT(&selection, span.after, selector);

    double after = required_sum(&selection);

    select_samples(&selection, span.before);
    return after - selection.sum;
}

double comm_rise(struct span span, const char *count, const char *comm)
{
    return span_rise(span, "pmu_comm_%s_total{comm=\"%s\"}", count, comm);
}

double cgroup_rise(struct span span, const char *count, const char *cgroup)
{
    return span_rise(span, "pmu_cgroup_%s_total{cgroup=\"%s\"}", count, cgroup);
}

double process_rise(struct span span, const char *count, int pid)
{
    return span_rise(span, "pmu_process_%s_total{pid=\"%d\"}", count, pid);
}
