/* Prometheus and VictoriaMetrics on loopback, and queries to them. */
#pragma once

#include "../system/support/test.h"

/* The rules' minute, here. */
constexpr int MINUTE_MS = 5000;

struct server {
    struct command *command;
    uint16_t port;
};

/* `jobs` is the list under scrape_configs. Prometheus also runs the rules, the alerts and the
 * rule file whose text is `more_rules`. */
struct server *prometheus_start(const char *jobs, const char *more_rules);
/* With no rules and no targets, on blocks that are there already. */
struct server *prometheus_start_on(const char *directory);
struct server *victoria_start(const char *jobs);

/* `parameters` are NAME=VALUE. Fails the test on an error. Returns the answer's "data". */
json_object *server_get(const struct server *server, const char *api,
                        const char *const *parameters);
/* The array of results, as of now or of a time in seconds since 1970. */
json_object *server_query_at(const struct server *server, const char *query, double time);
json_object *server_query(const struct server *server, const char *query);
/* The value of the one result, or NAN if there is none. */
double server_value(const struct server *server, const char *query);
/* Until the query has a result. */
void server_wait_for(const struct server *server, const char *query);
double result_value(json_object *result);

/* `pairs` holds each text to find, then its replacement. */
const char *replace_all(const char *text, const char *const *pairs);

#define json_for_each(item, array)                                                                 \
    for (size_t item##_at = 0; ((item) = json_object_array_get_idx(array, item##_at)); item##_at++)
