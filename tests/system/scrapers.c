/* What each kind of client gets of a series that is new to it. */
#include <sys/socket.h>

#include "support/client.h"
#include "support/scraper.h"
#include "support/test.h"

#define TEXT_SCRAPER "X-Prometheus-Scrape-Timeout-Seconds: 10\r\n"
#define OPEN_METRICS "Accept: application/openmetrics-text;version=1.0.0,text/plain;q=0.5\r\n"

/* One request on a connection that stays open. Returns the head and the body. */
static const char *ask(int client, const char *method, const char *headers)
{
    const char *request = format("%s /metrics HTTP/1.1\r\nHost: a\r\n%s\r\n", method, headers);
    char head[1024] = "";

    sleep_ms(260);
    check_call(send(client, request, strlen(request), MSG_NOSIGNAL));
    for (size_t used = 0; !strstr(head, "\r\n\r\n"); used++)
        check(used + 1 < sizeof(head) && recv(client, head + used, 1, 0) == 1, "got: %s", head);
    if (strcmp(method, "HEAD") == 0)
        return format("%s", head);

    size_t size = strtoul(strchr(strstr(head, "Content-Length: "), ' '), nullptr, 10);
    char *body = sandbox_alloc(size + 1);

    check_equal(recv(client, body, size, MSG_WAITALL), (double)size);
    return format("%s%s", head, body);
}

struct points {
    int count;
    double value[2], time[2]; /* 0 for none */
};

static struct points faults_of(const char *page, const struct worker *worker)
{
    const char *series = format("\npmu_comm_page_faults_total{comm=\"%s\"} ", worker->name);
    struct points points = {};

    for (char *end; (page = strstr(page, series)); page = end, points.count++) {
        check(points.count < 2, "%s has three points", series);
        points.value[points.count] = strtod(page + strlen(series), &end);
        points.time[points.count] = *end == ' ' ? strtod(end, &end) : 0;
    }
    return points;
}

static void check_plain(const char *page, const struct worker *worker)
{
    struct points points = faults_of(page, worker);

    check_equal(points.count, 1);
    check_range(points.value[0], worker->used.page_faults, worker->used.page_faults + 100);
    check_equal(points.time[0], 0);
}

static double time_of_day(void)
{
    return (double)clock_read_ns(CLOCK_REALTIME) / 1e9;
}

static struct worker *run_job(void)
{
    struct worker *job = worker_start("job", take_faults, AMOUNT(1000));

    worker_step(job);
    return job;
}

SYSTEM_TEST(each_of_two_alike_scrapers_gets_a_start_at_its_own_last_scrape, NEEDS_NOTHING)
{
    struct agent *agent = agent_start();
    int clients[] = {client_open(agent, 1, ""), client_open(agent, 1, "")};
    double before[2], after[2];

    for (int i = 0; i < 2; i++) {
        before[i] = time_of_day() + 0.25;
        ask(clients[i], "GET", OPEN_METRICS);
        after[i] = time_of_day() + 0.001;
    }

    struct worker *job = run_job();

    /* Neither a person nor a HEAD request uses the start up. */
    check_plain(agent_scrape(agent)->text, job);
    ask(clients[0], "HEAD", OPEN_METRICS);
    for (int i = 0; i < 2; i++) {
        double asked = time_of_day();
        const char *page = ask(clients[i], "GET", OPEN_METRICS);
        struct points points = faults_of(page, job);

        check_contains(page, "Content-Type: application/openmetrics-text; version=1.0.0");
        check_contains(page, "\n# TYPE pmu_comm_page_faults counter\n");
        check_equal(points.count, 2);
        check_equal(points.value[0], 0);
        check_range(points.time[0], before[i], after[i]);
        check_range(points.value[1], job->used.page_faults, job->used.page_faults + 100);
        check_range(points.time[1], asked, time_of_day() + 0.001);
        check_plain(ask(clients[i], "GET", OPEN_METRICS), job);
    }
}

SYSTEM_TEST(a_text_scraper_gets_the_start_and_then_the_value, NEEDS_NOTHING)
{
    struct agent *agent = agent_start();
    const char *request = "GET /metrics HTTP/1.0\r\n" TEXT_SCRAPER "\r\n";
    double before = time_of_day();

    /* Each on a connection of its own. */
    check_contains(agent_request(agent, request), "Content-Type: text/plain; version=0.0.4");

    double after = time_of_day() + 0.001;
    struct worker *job = run_job();

    sleep_ms(260);

    struct points points = faults_of(agent_request(agent, request), job);

    check_equal(points.count, 1);
    check_equal(points.value[0], 0);
    check_range(points.time[0] / 1000, before, after);
    check_plain(agent_request(agent, request), job);
}

SYSTEM_TEST(scrapers_behind_one_proxy_connection_are_told_apart, NEEDS_NOTHING)
{
    struct agent *agent = agent_start();
    int proxy = client_open(agent, 1, "");
    const char *const *scrapers = WORDS(TEXT_SCRAPER "X-Forwarded-For: 192.0.2.1\r\n",
                                        TEXT_SCRAPER "X-Forwarded-For: 192.0.2.2\r\n");

    for (int i = 0; i < 2; i++)
        ask(proxy, "GET", scrapers[i]);

    struct worker *job = run_job();

    for (int i = 0; i < 2; i++)
        check_equal(faults_of(ask(proxy, "GET", scrapers[i]), job).value[0], 0);
    check_plain(ask(client_open(agent, 1, ""), "GET", scrapers[1]), job);
}

SYSTEM_TEST(the_first_scrape_of_a_new_agent_rises_from_zero, NEEDS_NOTHING)
{
    double before = time_of_day();
    struct agent *agent = agent_start();
    double serving = time_of_day();
    struct worker *job = run_job();
    struct points points = faults_of(ask(client_open(agent, 1, ""), "GET", OPEN_METRICS), job);

    check_equal(points.count, 2);
    check_equal(points.value[0], 0);
    check_range(points.time[0], before, serving);
}

SYSTEM_TEST(a_name_that_returns_starts_from_its_old_total, NEEDS_NOTHING)
{
    struct agent *agent = agent_start("--retain=0");
    struct worker *job = run_job();
    const char *series = format("pmu_comm_page_faults_total{comm=\"%s\"}", job->name);
    double old_total = metrics_sum(agent_scrape(agent), "%s", series);
    struct span span = {};

    wait_until(!metrics_find((span = scraper_scrape(agent, "a", span.after)).after, series),
               "%s stays", series);
    job = run_job();
    sleep_ms(260);
    span = scraper_scrape(agent, "a", span.after);
    check_equal(metrics_sum(span.before, "%s", series), old_total);
    check_range(span_rise(span, "%s", series), job->used.page_faults, job->used.page_faults + 100);
    check_promises(span);
}

SYSTEM_TEST(a_process_that_was_too_young_starts_at_its_birth, NEEDS_NOTHING)
{
    struct agent *agent = agent_start("--min-age=2s");
    int client = client_open(agent, 1, "");
    double before = time_of_day();
    struct worker *worker = worker_start("young", take_faults, AMOUNT(1));
    double after = time_of_day() + 0.001;
    const char *found;
    const char *start =
        format("\npmu_process_cpu_seconds_total{pid=\"%d\",comm=\"%s\"} 0.000000000 ", worker->pid,
               worker->name);

    wait_until((found = strstr(ask(client, "GET", OPEN_METRICS), start)), "never:%s", start);
    check_range(strtod(found + strlen(start), nullptr), before, after);
}
