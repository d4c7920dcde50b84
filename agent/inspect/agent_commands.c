#include "inspect/agent_commands.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/options.h"
#include "control/client.h"
#include "inspect/report.h"

struct command_settings {
    const char *socket;
    bool json, registers;
    uint64_t duration_ns;
};

#define AT(field) offsetof(struct command_settings, field)
static const struct option_spec socket_options[] = {
    {"socket", 0, "PATH", option_string, AT(socket), CONTROL_DEFAULT_PATH, "The agent's socket"},
    {},
};

static const struct option_spec status_options[] = {
    {"json", 0, nullptr, option_flag, AT(json), nullptr, "Print JSON"},
    {"registers", 0, nullptr, option_flag, AT(registers), nullptr,
     "Add each CPU's hardware counters; needs root"},
    {},
};

static const struct option_spec pause_options[] = {
    {"for", 0, "TIME", option_period, AT(duration_ns), nullptr, "Resume after this long"},
    {},
};

static bool parse(struct command_line command, const struct option_spec *own_options,
                  struct command_settings *settings, int argc, char **argv, int *status)
{
    command.groups =
        (const struct option_group[]){{socket_options, settings}, {own_options, settings}, {0}};
    return options_parse(&command, argc, argv, status) >= 0;
}

static void print_table(json_object *root, const char *name, const char *const *keys)
{
    CLEANUP(json_object_putp)
    json_object *rows = json_object_get(json_object_object_get(root, name));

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

static int send_command(const struct command_settings *settings, const char *line)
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

int control_run_status(int argc, char **argv)
{
    static const struct command_line command = {
        .usage = "status [OPTION]...\nShows the running agent's configuration and coverage.",
        .examples = "  sudo pmuctl status\n  sudo pmuctl status --registers --json\n",
    };
    struct command_settings settings = {};
    int status;

    if (!parse(command, status_options, &settings, argc, argv, &status))
        return status;
    return send_command(&settings, settings.registers ? "registers" : "status");
}

int control_run_pause(int argc, char **argv)
{
    static const struct command_line command = {
        .usage = "pause [OPTION]...\n"
                 "Makes the agent hand back every hardware counter. Its other counts go on.",
        .examples = "  sudo pmuctl pause --for 10m\n",
    };
    struct command_settings settings = {};
    char line[CONTROL_LINE_SIZE] = "pause";
    int status;

    if (!parse(command, pause_options, &settings, argc, argv, &status))
        return status;
    if (settings.duration_ns)
        snprintf(line, sizeof(line), "pause %" PRIu64 "ns", settings.duration_ns);
    return send_command(&settings, line);
}

int control_run_resume(int argc, char **argv)
{
    static const struct command_line command = {
        .usage = "resume [OPTION]...\nMakes a paused agent take its hardware counters again.",
        .examples = "  sudo pmuctl resume\n",
    };
    struct command_settings settings = {};
    int status;

    return parse(command, nullptr, &settings, argc, argv, &status)
               ? send_command(&settings, "resume")
               : status;
}
