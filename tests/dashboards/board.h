/* A dashboard's queries, run as Grafana would run them. */
#pragma once

#include "servers.h"

/* Both are longer than the test, so a rate times its period is all that was counted. */
constexpr int INTERVAL = 600;
constexpr int RANGE = 1000;

struct board {
    const struct server *server;
    json_object *json;
    /* The variables. */
    const char *job, *instance, *workload, *top;
};

struct board board_open(const struct server *server, const char *name, const char *job);

/* `panel` is a title. For a query other than its first, a colon and the
 * query's letter may follow: "Workloads:C". `row` is the values of the result's labels, in the
 * order of their names, with spaces between. There must be such a row. */
double board_value(const struct board *board, const char *panel, const char *row);
size_t board_rows(const struct board *board, const char *panel);

/* The area under a graph's line, drawn since `start` with a point for each of the rules' minutes.
 */
double board_area(const struct board *board, const char *panel, const char *row, time_t start);

/* The values that a variable offers, as JSON. */
const char *board_choices(const struct board *board, const char *variable);

/* Fails if board_value has not been asked about one of the queries. */
void board_check_all_were_read(const struct board *board);

/* Runs every query. Only a panel that says why it may be empty may be. */
void board_check_all_answer(const struct board *board);
