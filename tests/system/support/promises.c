#include "promises.h"

#include <math.h>
#include <string.h>

#include "check.h"
#include "machine.h"
#include "sandbox.h"

/* Under half of the least printed digit, so that sums must agree exactly. */
static const double ROUNDING = 0.4e-9;
static const double OLDEST_DRAIN_SECONDS = 0.25;

/* A series that returns continues from where it was last seen, or starts again from zero. */
static double sample_rise(struct span span, const struct sample *sample)
{
    const struct sample *earlier = metrics_find(span.before, sample->series);

    if (earlier)
        return sample->value - earlier->value;
    for (const struct metrics *scrape = span.before; scrape && !earlier; scrape = scrape->previous)
        earlier = metrics_find(scrape, sample->series);
    return sample->value - (earlier && earlier->value <= sample->value ? earlier->value : 0);
}

/* Series by series, as Prometheus does, so that one that is retired takes nothing away. */
static double sum_rises(struct span span, const char *selector)
{
    double sum = 0;

    for (size_t i = 0; i < span.after->count; i++)
        if (sample_matches(&span.after->samples[i], selector))
            sum += sample_rise(span, &span.after->samples[i]);
    return sum;
}

static void check_conserved(struct span span, const char *count)
{
    const char *cpu_count = strcmp(count, "cpu_seconds") == 0 ? "seconds" : count;
    double by_comm = sum_rises(span, format("pmu_comm_%s_total", count));
    double by_cgroup = sum_rises(span, format("pmu_cgroup_%s_total", count));
    double by_cpu = sum_rises(span, format("pmu_cpu_%s_total{state=\"busy\"}", cpu_count));

    check(fabs(by_comm - by_cgroup) < ROUNDING && fabs(by_comm - by_cpu) < ROUNDING,
          "%s rose by %.9f by comm, %.9f by cgroup and %.9f by busy CPU", count, by_comm, by_cgroup,
          by_cpu);
}

static void check_cpu_time(struct span span, const char *series)
{
    const char *label = strstr(series, "cpu=\"");
    double passed = span.after->answered_at - span.before->asked_at + OLDEST_DRAIN_SECONDS;

    check(label, "%s names no CPU", series);

    double gained =
        span_rise(span, "pmu_cpu_seconds_total{%.*s}", (int)strcspn(label, ",}"), label);

    check(gained <= passed + machine_tick_seconds(), "the CPU of %s gained %.3f s in %.3f s",
          series, gained, passed);
}

static double loss_rise(struct span span, const char *reason)
{
    return span_rise(span, "pmu_agent_lost_total{reason=\"%s\"}", reason);
}

static bool is_built_in(const char *count)
{
    return strstr(" cpu_seconds wait_seconds estimated_seconds context_switches page_faults ",
                  format(" %s ", count));
}

/* Only a loss of the kind that docs/metrics.md names for it, and in the same span, may put counts
 * under (unknown). */
static void check_unknown(struct span span, const char *count)
{
    double no_name =
        loss_rise(span, "records_full") + loss_rise(span, "unknown_task") +
        (is_built_in(count) ? 0 : loss_rise(span, "missed_switch") + loss_rise(span, "unsampled"));

    check(no_name > 0 ||
              sum_rises(span, format("pmu_comm_%s_total{comm=\"(unknown)\"}", count)) == 0,
          "%s rose under the name (unknown), but no such loss is counted", count);
    check(no_name + loss_rise(span, "unknown_cgroup") > 0 ||
              sum_rises(span, format("pmu_cgroup_%s_total{cgroup=\"(unknown)\"}", count)) == 0,
          "%s rose in the cgroup (unknown), but no such loss is counted", count);
}

void check_promises(struct span span)
{
    static const char prefix[] = "pmu_comm_", suffix[] = "_total{comm=\"(unknown)\"";
    size_t counts = 0;

    for (size_t i = 0; i < span.after->count; i++) {
        const struct sample *sample = &span.after->samples[i];
        const char *series = sample->series, *name_end = series + strcspn(series, "{");
        const char *unknown = strstr(series, suffix);

        if (name_end - series > 6 && strncmp(name_end - 6, "_total", 6) == 0)
            check(sample_rise(span, sample) >= 0, "%s fell by %.9f", series,
                  -sample_rise(span, sample));
        if (sample_matches(sample, "pmu_cpu_seconds_total{state=\"busy\"}"))
            check_cpu_time(span, series);
        if (unknown && strncmp(series, prefix, strlen(prefix)) == 0) {
            const char *name = series + strlen(prefix);
            const char *count = format("%.*s", (int)(unknown - name), name);

            check_conserved(span, count);
            check_unknown(span, count);
            counts++;
        }
    }
    check(counts >= 5, "the scrape lacks some of the five built-in counts");
}
