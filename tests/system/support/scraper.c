#include "scraper.h"

#include <string.h>

#include "base/cleanup.h"
#include "check.h"
#include "sandbox.h"

/* Of a series with two points, the first goes to `starts`. Neither keeps its time. */
static void split_points(char *text, FILE *starts, FILE *values)
{
    bool follows_start = false;

    for (char *line; (line = strsep(&text, "\n")) && *line;) {
        char *labels_end = strrchr(line, '}') ?: line, *space = strrchr(line, ' ');
        bool has_time = *line != '#' && space != strchr(labels_end, ' ');

        if (has_time)
            *space = '\0';
        fprintf(has_time && !follows_start ? starts : values, "%s\n", line);
        check(has_time || !follows_start, "a start has no value after it, but: %s", line);
        follows_start = has_time && !follows_start;
    }
}

struct span scraper_scrape(const struct agent *agent, const char *name,
                           const struct metrics *previous)
{
    double asked_at = now_seconds();
    const char *response = agent_request(
        agent,
        format("GET /metrics?scraper=%s HTTP/1.0\r\nAccept: application/openmetrics-text\r\n\r\n",
               name));
    CLEANUP(freep) char *starts = nullptr;
    CLEANUP(freep) char *values = nullptr;
    size_t starts_size, values_size;
    FILE *starts_out = open_memstream(&starts, &starts_size);
    FILE *values_out = open_memstream(&values, &values_size);

    check_contains(response, "\n# EOF\n");
    split_points(format("%s", strstr(response, "\r\n\r\n") + 4), starts_out, values_out);
    fclose(starts_out);
    fclose(values_out);

    struct metrics *after = metrics_parse(format("%s", values));
    struct metrics *before = metrics_parse(format("%s%s", previous ? previous->text : "", starts));

    after->asked_at = asked_at;
    after->answered_at = now_seconds();
    before->asked_at = previous ? previous->asked_at : 0;
    for (const struct sample *at = after->samples; previous && at < after->samples + after->count;
         at++)
        if (strstr(at->series, "_total{comm=") || strstr(at->series, "_total{cgroup="))
            check(metrics_find(before, at->series), "%s is new, and has no start", at->series);
    return (struct span){before, after};
}
