#include "agent.h"

#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>

#include "base/cleanup.h"
#include "check.h"
#include "sandbox.h"

constexpr int DRAIN_STAYS_FRESH_MS = 250;

static bool find_port(struct agent *agent)
{
    static const char announcement[] = "pmu-agent: serving http://127.0.0.1:";
    bool ended = command_has_ended(agent->command);
    const char *errors = command_errors(agent->command), *line = strstr(errors, announcement);

    check(!ended, "the agent ended with status %d:\n%s", agent->command->status, errors);
    if (!line || !strstr(line, "/metrics\n"))
        return false;
    agent->port = (uint16_t)strtoul(line + strlen(announcement), nullptr, 10);
    return true;
}

/* A loss often explains why a count is off. */
static void report_losses(void *argument)
{
    const struct metrics *last = ((const struct agent *)argument)->last_scrape;

    for (size_t i = 0; last && i < last->count; i++)
        if (last->samples[i].value > 0 && sample_matches(&last->samples[i], "pmu_agent_lost_total"))
            printf("             %s %.0f\n", last->samples[i].series, last->samples[i].value);
}

struct agent *agent_start_with(const char *const *options, void (*prepare)(void))
{
    const char *const *usual =
        WORDS("pmu-agent", "--listen=127.0.0.1:0", "--socket=none", "--accounting=exact",
              "--min-age=0", "--max-processes=10k", "--max-comms=10k", "--max-cgroups=10k");
    struct agent *agent = sandbox_alloc(sizeof(*agent));

    defer(report_losses, agent);
    agent->command = command_start(words_join(usual, options), prepare);
    wait_until(find_port(agent), "the agent is not serving:\n%s", command_errors(agent->command));
    return agent;
}

const char *socket_option(void)
{
    return format("--socket=%s", scratch_path("control"));
}

pid_t agent_http_pid(const struct agent *agent)
{
    pid_t collector = agent->command->pid;
    char *end, *children = read_text(format("/proc/%d/task/%d/children", collector, collector));
    pid_t child = (pid_t)strtol(children, &end, 10);

    check(child > 0 && strcmp(end, " ") == 0, "the collector's children are \"%s\"", children);
    return child;
}

const char *agent_request(const struct agent *agent, const char *request)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons(agent->port),
        .sin_addr = {htonl(INADDR_LOOPBACK)},
    };
    int fd = check_call(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    CLEANUP(fclosep) FILE *connection = fdopen(fd, "r");

    check_call(connect(fd, (struct sockaddr *)&address, sizeof(address)));
    check_call(send(fd, request, strlen(request), MSG_NOSIGNAL));
    return read_stream(connection);
}

const struct metrics *agent_scrape_now(struct agent *agent)
{
    double asked_at = now_seconds();
    const char *response = agent_request(agent, "GET /metrics HTTP/1.0\r\n\r\n");
    double answered_at = now_seconds();
    const char *body = strstr(response, "\r\n\r\n");

    check(body && strncmp(response + strlen("HTTP/1.1"), " 200 ", 5) == 0,
          "the scrape failed:\n%s\nThe agent said:\n%s", response, command_errors(agent->command));

    struct metrics *metrics = metrics_parse(body + 4);

    metrics->previous = agent->last_scrape;
    agent->last_scrape = metrics;
    metrics->asked_at = asked_at;
    metrics->answered_at = answered_at;
    return metrics;
}

const struct metrics *agent_scrape(struct agent *agent)
{
    sleep_ms(DRAIN_STAYS_FRESH_MS + 1);
    return agent_scrape_now(agent);
}

struct span agent_watch_step(struct agent *agent, struct worker *worker)
{
    const struct metrics *before = agent_scrape(agent);

    worker_step(worker);
    return (struct span){before, agent_scrape(agent)};
}
