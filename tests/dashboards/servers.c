#include "servers.h"

#include "replay.h"

#define SCRAPING "global: {scrape_interval: 500ms}\nscrape_configs:\n"

const char *replace_all(const char *text, const char *const *pairs)
{
    for (; *pairs; pairs += 2) {
        size_t done = 0;

        for (const char *found; (found = strstr(text + done, pairs[0]));) {
            int before = (int)(found - text);

            text = format("%.*s%s%s", before, text, pairs[1], found + strlen(pairs[0]));
            done = (size_t)before + strlen(pairs[1]);
        }
    }
    return text;
}

static const char *write_scratch(const char *name, const char *text)
{
    write_text(scratch_path(name), text);
    return scratch_path(name);
}

/* Time runs twelve times as fast, and a baseline needs seconds of history instead of hours. The
 * cases in rules/ run the files as they are. */
static const char *hasten(const char *name)
{
    const char *const *changes =
        WORDS("interval: 1m", "interval: 5s", "interval: 15s", "interval: 1250ms", "offset 1h",
              "offset 5s", "for: 15m", "for: 0s", ", 0.1)", ", 1e-4)", ">= 1e11", ">= 1e6",
              ">= 1e10", ">= 1e8", ">= 60", ">= 2");

    return write_scratch(name, replace_all(read_text(format("dashboards/%s", name)), changes));
}

static struct command *fetch(const struct server *server, const char *path,
                             const char *const *parameters)
{
    const char *const *words = WORDS("curl", "-q", "-sSG", "--fail-with-body", "--noproxy", "*",
                                     format("http://127.0.0.1:%u/%s", server->port, path));

    for (; parameters && *parameters; parameters++)
        words = words_join(words, WORDS("--data-urlencode", *parameters));
    return command_wait(command_start(words, nullptr));
}

static struct server *start(const char *const *words, const char *listen_option)
{
    struct server *server = sandbox_alloc(sizeof(*server));

    server->port = free_port();
    server->command = command_start(
        words_join(words, WORDS(format("%s=127.0.0.1:%u", listen_option, server->port))), nullptr);
    wait_until(fetch(server, "-/ready", nullptr)->status == 0, "%s did not start:\n%s", words[0],
               command_errors(server->command));
    return server;
}

struct server *prometheus_start(const char *jobs, const char *more_rules)
{
    const char *config = format("rule_files: [%s, %s, %s]\n" SCRAPING "%s", hasten("rules.yml"),
                                hasten("alerts.yml"), write_scratch("more.yml", more_rules), jobs);

    return start(WORDS("prometheus", "--config.file", write_scratch("prometheus.yml", config),
                       "--storage.tsdb.path", scratch_path("prometheus")),
                 "--web.listen-address");
}

struct server *prometheus_start_on(const char *directory)
{
    return start(WORDS("prometheus", "--config.file", write_scratch("empty.yml", ""),
                       "--storage.tsdb.path", directory),
                 "--web.listen-address");
}

struct server *victoria_start(const char *jobs)
{
    const char *config = write_scratch("victoria.yml", format(SCRAPING "%s", jobs));

    return start(WORDS("victoria-metrics", "-promscrape.config", config, "-storageDataPath",
                       scratch_path("victoria"), "-search.latencyOffset=1s", "-search.disableCache",
                       "-memory.allowedBytes=256MiB"),
                 "-httpListenAddr");
}

json_object *server_get(const struct server *server, const char *api, const char *const *parameters)
{
    struct command *curl = fetch(server, format("api/v1/%s", api), parameters);

    check(curl->status == 0, "%s %s:\n%s%s", api, parameters ? parameters[0] : "",
          command_output(curl), command_errors(curl));
    return json_object_object_get(json_parse(command_output(curl)), "data");
}

json_object *server_query_at(const struct server *server, const char *query, double time)
{
    return json_at(
        server_get(server, "query", WORDS(format("query=%s", query), format("time=%.3f", time))),
        "/result", json_type_array);
}

json_object *server_query(const struct server *server, const char *query)
{
    return server_query_at(server, query, (double)clock_read_ns(CLOCK_REALTIME) / 1e9);
}

double result_value(json_object *result)
{
    return strtod(json_text(result, "/value/1"), nullptr);
}

double server_value(const struct server *server, const char *query)
{
    json_object *results = server_query(server, query);

    check(json_object_array_length(results) <= 1, "%s gives %s", query,
          json_object_to_json_string(results));
    return json_object_array_length(results) ? result_value(json_object_array_get_idx(results, 0))
                                             : NAN;
}

/* Asks seldom, since every query is a process. */
void server_wait_for(const struct server *server, const char *query)
{
    wait_until((sleep_ms(500), !isnan(server_value(server, query))), "never true: %s\n%s", query,
               command_errors(server->command));
}
