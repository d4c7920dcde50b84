#include "board.h"

#include <sys/param.h>

#define READ_MARK "read by the test"

/* Grafana's defaults: the points of a graph, and the scrape interval of a data source. */
constexpr int POINTS = 1000;
constexpr int SCRAPE_SECONDS = 15;

struct board board_open(const struct server *server, const char *name, const char *job,
                        struct time_range range)
{
    return (struct board){server,
                          json_parse(read_text(format("dashboards/%s.json", name))),
                          range,
                          .job = job,
                          .instance = ".+",
                          .workload = "",
                          .event = "instructions",
                          .misses = "cache_misses",
                          .top = "10000"};
}

static int step_seconds(const struct board *board)
{
    return MAX(board->range.seconds / POINTS, SCRAPE_SECONDS);
}

static const char *bind_variables(const struct board *board, const char *query)
{
    int rate_seconds = MAX(step_seconds(board) + SCRAPE_SECONDS, 4 * SCRAPE_SECONDS);

    query = replace_all(query,
                        WORDS("$__rate_interval", format("%ds", rate_seconds), "$__range",
                              format("%ds", board->range.seconds), "$job", board->job, "$instance",
                              board->instance, "$workload", board->workload, "${event}",
                              board->event, "${misses}", board->misses, "$top", board->top));
    check(!strchr(query, '$'), "an unknown variable in %s", query);
    return query;
}

static json_object *panels(const struct board *board)
{
    return json_at(board->json, "/panels", json_type_array);
}

/* Calls `visit` for each query of each panel. */
static void walk(const struct board *board,
                 void (*visit)(const struct board *, json_object *panel, json_object *target))
{
    json_object *panel, *target;

    json_for_each (panel, panels(board))
        if (strcmp(json_text(panel, "/type"), "row") != 0)
            json_for_each (target, json_at(panel, "/targets", json_type_array))
                visit(board, panel, target);
}

static json_object *find_target(const struct board *board, const char *name)
{
    char *letter = format("%s", name), *title = strsep(&letter, ":");
    json_object *panel = json_find(panels(board), "title", title);

    check(panel, "there is no panel \"%s\"", title);

    json_object *target =
        json_find(json_at(panel, "/targets", json_type_array), "refId", letter ?: "A");

    check(target, "there is no query \"%s\"", name);
    return target;
}

/* Of a graph, only the last few points are drawn, and each line gets the value of its last. */
static json_object *run(const struct board *board, json_object *target)
{
    const char *query = bind_variables(board, json_text(target, "/expr"));
    double end = board->range.end;

    if (json_object_get_boolean(json_object_object_get(target, "instant")))
        return server_query_at(board->server, query, end);

    json_object *line,
        *lines = json_at(
            server_get(board->server, "query_range",
                       WORDS(format("query=%s", query),
                             format("start=%.3f", end - 2 * step_seconds(board)),
                             format("end=%.3f", end), format("step=%d", step_seconds(board)))),
            "/result", json_type_array);

    json_for_each (line, lines) {
        json_object *points = json_at(line, "/values", json_type_array);

        json_object_object_add(line, "value",
                               json_object_get(json_object_array_get_idx(
                                   points, json_object_array_length(points) - 1)));
    }
    return lines;
}

static json_object *find_row(json_object *results, const char *panel, const char *row)
{
    json_object *result;

    json_for_each (result, results) {
        json_object *labels = json_at(result, "/metric", json_type_object);
        const char *values = "";
        json_object_iter label;

        json_object_object_foreachC(labels, label) values =
            format("%s%s%s", values, *values ? " " : "", json_object_get_string(label.val));
        if (strcmp(values, row) == 0)
            return result;
    }
    check_failed(__FILE__, __LINE__, "\"%s\" has no row \"%s\": %s", panel, row,
                 json_object_to_json_string(results));
}

double board_value(const struct board *board, const char *panel, const char *row)
{
    json_object *target = find_target(board, panel);

    json_object_object_add(target, READ_MARK, nullptr);
    return result_value(find_row(run(board, target), panel, row));
}

size_t board_rows(const struct board *board, const char *panel)
{
    return json_object_array_length(run(board, find_target(board, panel)));
}

double board_sum(const struct board *board, const char *panel)
{
    json_object *result, *target = find_target(board, panel), *results = run(board, target);
    double sum = 0;

    json_object_object_add(target, READ_MARK, nullptr);
    json_for_each (result, results)
        sum += result_value(result);
    return sum;
}

const char *board_choices(const struct board *board, const char *variable)
{
    json_object *list = json_at(board->json, "/templating/list", json_type_array);
    const char *query = json_text(json_find(list, "name", variable), "/query");
    char *selector = format("%s", bind_variables(board, query));
    const char *function = strsep(&selector, "(");
    char *label = selector ? strrchr(selector, ',') : nullptr;

    check(label && strcmp(function, "label_values") == 0, "cannot run %s", query);
    *label = '\0';
    label += strlen(", ");
    return json_object_to_json_string_ext(server_get(board->server,
                                                     format("label/%s/values", strsep(&label, ")")),
                                                     WORDS(format("match[]=%s", selector))),
                                          JSON_C_TO_STRING_NOSLASHESCAPE);
}

static void check_was_read(const struct board *board, json_object *panel, json_object *target)
{
    check(json_object_object_get_ex(target, READ_MARK, nullptr), "nothing checks \"%s:%s\" in %s",
          json_text(panel, "/title"), json_text(target, "/refId"), json_text(board->json, "/uid"));
}

void board_check_all_were_read(const struct board *board)
{
    walk(board, check_was_read);
}

static void check_answers(const struct board *board, json_object *panel, json_object *target)
{
    json_object *defaults = json_at(panel, "/fieldConfig/defaults", json_type_object);
    const char *excuse = json_object_get_string(json_object_object_get(defaults, "noValue"));
    const char *title = json_text(panel, "/title");
    json_object *result, *results = run(board, target);
    size_t rows = json_object_array_length(results);
    bool is_rest = strstr(json_object_to_json_string(target), "(rest)");

    check(strcmp(json_text(panel, "/datasource/uid"), "${datasource}") == 0,
          "\"%s\" ignores the data source variable", title);
    json_for_each (result, results)
        check(isfinite(result_value(result)), "\"%s\" shows %f", title, result_value(result));
    if (excuse && strstr(excuse, "Needs"))
        check(!rows || machine_has_pmu(), "\"%s\" has values without a PMU", title);
    /* A dash stands for the cells of a table's later columns. */
    if ((!excuse && !is_rest) ||
        (excuse && strcmp(excuse, "-") == 0 && strcmp(json_text(target, "/refId"), "A") == 0))
        check(rows, "\"%s\" is empty", title);
}

void board_check_all_answer(const struct board *board)
{
    walk(board, check_answers);
}
