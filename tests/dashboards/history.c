#include "history.h"

constexpr int DAY_SECONDS = 25 * 3600;
constexpr int NEW_SECONDS = 300;

/* What is older is scraped seldom, which keeps the file small. */
constexpr int RECENT_SECONDS = 2 * 3600;
constexpr int SCRAPE_SECONDS = 15;
constexpr int OLD_SCRAPE_SECONDS = 120;

struct history {
    FILE *out;
    const char *job, *instance;
    time_t end;
    int seconds;
};

static void write_series(const struct history *history, const char *series, double value,
                         double per_second)
{
    int name_length = (int)strcspn(series, "{");
    const char *whole = format("%.*s{job=\"%s\",instance=\"%s\"%s%s", name_length, series,
                               history->job, history->instance, series[name_length] ? "," : "}",
                               series + name_length + (series[name_length] != '\0'));

    for (int age = history->seconds; age >= 0;
         age -= age > RECENT_SECONDS ? OLD_SCRAPE_SECONDS : SCRAPE_SECONDS)
        fprintf(history->out, "%s %.17g %ld\n", whole, value + per_second * (2 * DAY_SECONDS - age),
                history->end - age);
}

static void write_host(struct history history, const char *instance, struct span span)
{
    history.instance = instance;
    for (const struct sample *at = span.after->samples;
         at < span.after->samples + span.after->count; at++) {
        const struct sample *first = metrics_find(span.before, at->series);

        if (strcmp(at->series, "pmu_agent_uptime_seconds_total") == 0)
            write_series(&history, at->series, 0, 1);
        else if (strstr(at->series, "_total"))
            write_series(&history, at->series, 0,
                         (at->value - (first ? first->value : 0)) / RECORDING_SECONDS);
        else
            write_series(&history, at->series, at->value, 0);
    }
}

/* What the rules would have recorded. The live test runs the rules themselves. */
static void write_recorded(struct history history)
{
    history.instance = "whole";
    write_series(&history,
                 format("cgroup:pmu_container:info{workload=\"shop/api\",cgroup=\"/kubepods/"
                        "pod8a1f03c2-77de-4b09-9c55-0e6d2f41b7aa/%064d\"}",
                        7),
                 1, 0);
    write_series(&history, "instance_workload:pmu_ipc:ratio10m{workload=\"web.service\"}", 0.5, 0);
    write_series(&history, "instance_workload:pmu_ipc:baseline{workload=\"web.service\"}", 2, 0);
    write_series(&history, "model_workload:pmu_ipc:baseline{workload=\"web.service\",model=\"m\"}",
                 2, 0);
}

struct server *history_start(struct span whole, struct span poor, time_t end)
{
    const char *path = scratch_path("history.txt"), *directory = scratch_path("history");
    FILE *out = fopen(path, "we");
    const struct history jobs[] = {{out, "day", .end = end, .seconds = DAY_SECONDS},
                                   {out, "new", .end = end, .seconds = NEW_SECONDS}};

    check(out, "cannot write %s: %m", path);
    for (size_t i = 0; i < ARRAY_SIZE(jobs); i++) {
        write_host(jobs[i], "whole", whole);
        write_host(jobs[i], "poor", poor);
        write_recorded(jobs[i]);
    }
    fputs("# EOF\n", out);
    check_call(fclose(out));
    command_run(0, "promtool", "tsdb", "create-blocks-from", "--max-block-duration=200h",
                "openmetrics", path, directory);
    return prometheus_start_on(directory);
}
