/* pmuctl status, pause and resume: the commands that talk to the agent. */
#include <inttypes.h>

#include "base/log.h"
#include "control/client.h"
#include "inspect/inspect.h"
#include "inspect/report.h"

static void print_table(json_object *root, const char *name, const char *const *keys)
{
    json_object *rows = json_object_object_get(root, name);

    if (rows && json_object_array_length(rows) > 0) {
        putchar('\n');
        report_print_table(rows, keys);
    }
}

static void print_status(const char *answer, bool json)
{
    CLEANUP(json_object_putp) json_object *root = json_tokener_parse(answer);
    CLEANUP(json_object_putp) json_object *outline = json_tokener_parse(answer);

    if (json) {
        report_print_json(root);
        return;
    }
    json_object_object_del(outline, "events");
    json_object_object_del(outline, "registers");
    report_print_outline(outline, 0);
    print_table(
        root, "events",
        (const char *const[]){"name", "up", "coverage", "recent_coverage", "pmu", "spec", nullptr});
    print_table(root, "registers",
                (const char *const[]){"cpu", "event", "counter", "control", "count", nullptr});
}

static int send_command(const struct inspect_settings *settings, const char *line)
{
    CLEANUP(freep) char *answer = nullptr;
    struct error error;

    if (control_command(settings->socket, line, &answer, &error) < 0) {
        log_message("%s", error.text);
        return EXIT_RUNTIME;
    }
    if (answer[0])
        print_status(answer, settings->json);
    return EXIT_SUCCESS;
}

int inspect_status(const struct inspect_settings *settings)
{
    return send_command(settings, settings->registers ? "registers" : "status");
}

int inspect_pause(const struct inspect_settings *settings)
{
    char line[CONTROL_LINE_SIZE] = "pause";

    if (settings->pause_ns)
        snprintf(line, sizeof(line), "pause %" PRIu64 "ns", settings->pause_ns);
    return send_command(settings, line);
}

int inspect_resume(const struct inspect_settings *settings)
{
    return send_command(settings, "resume");
}
