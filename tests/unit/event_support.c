#include "event_support.h"

#include <libgen.h>
#include <limits.h>
#include <sys/wait.h>

#include "base/text.h"

static const char *build_directory(void)
{
    static char path[PATH_MAX];

    assert_non_null(realpath("/proc/self/exe", path));
    return dirname(dirname(path));
}

const char *fixture_path(const char *machine)
{
    static char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/fixtures/%s", build_directory(), machine);
    return path;
}

const struct event_list *parse_events(const char *machine, const char *text)
{
    static struct event_list list;
    struct error error;

    event_list_destroy(&list);
    if (event_list_parse(&list, &text, text != nullptr, fixture_path(machine), &error) < 0)
        fail_msg("%s", error.text);
    return &list;
}

const struct event *parse_event(const char *machine, const char *text)
{
    const struct event_list *list = parse_events(machine, text);

    if (list->count != 1)
        fail_msg("'%s' gave %zu events", text, list->count);
    return list->items;
}

const char *parse_refusal(const char *machine, const char *text)
{
    static struct error error;
    CLEANUP(event_list_destroy) struct event_list list;

    if (event_list_parse(&list, &text, 1, fixture_path(machine), &error) >= 0)
        fail_msg("'%s' was accepted", text);
    return error.text;
}

const char *parse_layout(const char *machine, const char *text)
{
    static char layout[4096];
    const struct event_list *list = parse_events(machine, text);

    layout[0] = '\0';
    for (size_t i = 0; i < list->count; i++)
        text_append(layout, sizeof(layout), "%s%s@%u%s", i ? " " : "", list->items[i].name,
                    list->items[i].group, list->items[i].group_fixed ? "!" : "");
    return layout;
}

const char *shell_output(int expected_status, const char *command_format, ...)
{
    static char output[1 << 20];
    char command[4 * PATH_MAX];
    int length = snprintf(command, sizeof(command), "PATH='%s/bin':$PATH; ", build_directory());
    va_list arguments;

    va_start(arguments, command_format);
    vsnprintf(command + length, sizeof(command) - (size_t)length, command_format, arguments);
    va_end(arguments);

    FILE *stream = popen(command, "re"); // NOLINT(bugprone-command-processor)

    assert_non_null(stream);
    output[fread(output, 1, sizeof(output) - 1, stream)] = '\0';

    int status = pclose(stream);

    if (!WIFEXITED(status) || WEXITSTATUS(status) != expected_status)
        fail_msg("%s: wait status %#x, after printing: %.500s", command + length, status, output);
    return output;
}

json_object *output_as_json(const char *output)
{
    static json_object *root;

    json_object_put(root);
    root = json_tokener_parse(output);
    if (!root)
        fail_msg("not JSON: %.500s", output);
    return root;
}

const char *pointer_text(json_object *root, const char *pointer)
{
    json_object *value = nullptr;

    if (json_pointer_get(root, pointer, &value) < 0)
        fail_msg("no %s in %.500s", pointer, json_object_get_string(root));
    return json_object_get_string(value) ?: "null";
}

void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("expected \"%s\" in: %.1000s", part, text);
}
