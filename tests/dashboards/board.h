/* A dashboard's queries, run as Grafana would run them. */
#pragma once

#include "servers.h"

struct time_range {
    double end; /* in seconds since 1970 */
    int seconds;
};

struct board {
    const struct server *server;
    json_object *json;
    struct time_range range;
    /* The variables. */
    const char *job, *instance, *workload, *event, *misses, *top;
};

struct board board_open(const struct server *server, const char *name, const char *job,
                        struct time_range range);

/* `panel` is a title. For a query other than its first, a colon and the query's letter may follow:
 * "Workloads:C". `row` is the values of the result's labels, in the order of their names, with
 * spaces between. There must be such a row. Of a graph, this is its last point. */
double board_value(const struct board *board, const char *panel, const char *row);
size_t board_rows(const struct board *board, const char *panel);
double board_sum(const struct board *board, const char *panel);

/* The values that a variable offers, as JSON. */
const char *board_choices(const struct board *board, const char *variable);

/* Fails if one of the queries has not been asked about. */
void board_check_all_were_read(const struct board *board);

/* Runs every query. Only a panel that says why it may be empty may be. */
void board_check_all_answer(const struct board *board);
