#include "top/settings.h"

#include <errno.h>
#include <signal.h>

#include "base/cgroup_mount.h"
#include "base/cleanup.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "control/client.h"
#include "top/field.h"

static int parse_scope(void *target, const char *text, struct error *error)
{
    int choice = option_choose(top_scope_names, TOP_SCOPE_COUNT, text, error);

    if (choice >= 0)
        *(enum top_scope *)target = (enum top_scope)choice;
    return choice;
}

#define AT(field) offsetof(struct top_settings, field)
const struct option_spec top_options[] = {
    {"live", 'l', nullptr, option_flag, AT(live), nullptr, "Full-screen view; ? lists its keys"},
    {"by", 0, "SCOPE", parse_scope, AT(scope), nullptr,
     "process, thread, comm, cgroup or cpu [process]"},
    {"delay", 'd', "TIME", option_period, AT(delay_ns), nullptr, "Length of a frame [1s]"},
    {"frames", 'n', "N", option_count, AT(frames), nullptr,
     "Frames to show; 0 for no end [1; 0 if live]"},
    {"sort", 's', "COLUMN", option_string, AT(sort), nullptr,
     "A heading, an event or a JSON name [cpu]"},
    {"reverse", 'r', nullptr, option_flag, AT(reverse), nullptr, "Reverse the order"},
    {"limit", 0, "N", option_count, AT(limit), nullptr,
     "Most rows; 0 for all [a screenful; all in scripts]"},
    {"pid", 'p', "PID,...", choice_parse_pids, AT(choice.pids), nullptr, "Only these processes"},
    {"cgroup", 0, "PATH", choice_parse_cgroup, AT(choice.cgroup), nullptr,
     "Only this cgroup and those below it"},
    {"filter", 0, "TEXT", option_string, AT(filter), nullptr,
     "Only rows with this in their name, or this id"},
    {"idle", 'i', nullptr, option_flag, AT(idle), nullptr,
     "Keep rows that ran in earlier frames only"},
    {"tree", 0, nullptr, option_flag, AT(tree), nullptr, "Cgroups as a tree, with subtotals"},
    {"json", 0, nullptr, option_flag, AT(json), nullptr, "Print one JSON object a frame"},
    {"csv", 0, nullptr, option_flag, AT(csv), nullptr, "Print a header, then one record a row"},
    {"output", 'o', "FILE", option_string, AT(output), nullptr,
     "Where to print [stdout; stderr with a COMMAND]"},
    {"socket", 0, "PATH", option_string, AT(socket), nullptr,
     "An agent's, or none [" CONTROL_DEFAULT_PATH "]"},
    {},
};

static const char *find_conflict(const struct top_settings *settings)
{
    if (settings->live + settings->json + settings->csv > 1)
        return "give only one of --live, --json and --csv";
    if (settings->live && (settings->output || settings->command))
        return "--live needs the terminal, so it goes with neither --output nor a COMMAND";
    if (settings->command && !settings->command[0])
        return "a COMMAND must follow --";
    if (settings->command && (settings->delay_ns || settings->frames != NOT_GIVEN))
        return "a COMMAND is one frame, as long as it runs; leave out --delay and --frames";
    if (settings->tree && (settings->json || settings->csv))
        return "--tree is for tables; in --json and --csv a cgroup holds only its own tasks";
    if (settings->tree && settings->scope != BY_CGROUP && settings->scope != TOP_SCOPE_COUNT)
        return "--tree goes only with --by cgroup";
    return nullptr;
}

int top_settings_settle(struct top_settings *settings, bool has_counting_option,
                        struct error *error)
{
    const char *conflict = find_conflict(settings);
    bool no_socket = settings->socket && strcasecmp(settings->socket, "none") == 0;

    if (conflict)
        return error_set(error, EINVAL, "%s", conflict);
    /* A command may make the cgroup itself. */
    if (settings->choice.cgroup[0] && !settings->command &&
        cgroup_is_missing(settings->choice.cgroup))
        return error_set(error, ENOENT,
                         "--cgroup: there is no cgroup '%.900s'; --by cgroup lists the busy ones",
                         settings->choice.cgroup);
    settings->counts_alone = no_socket || settings->command || has_counting_option;
    if (settings->counts_alone && settings->socket && !no_socket)
        log_message("not reading from %s: a counting option or a COMMAND needs counters of our own",
                    settings->socket);
    if (settings->scope == TOP_SCOPE_COUNT)
        settings->scope = settings->tree ? BY_CGROUP : settings->command ? BY_COMM : BY_PROCESS;
    if (settings->frames == NOT_GIVEN)
        settings->frames = !settings->live;
    settings->delay_ns = settings->delay_ns ?: NS_PER_SECOND;
    settings->choice.descendants = settings->command;
    for (size_t i = 0; i < settings->choice.pids.count; i++)
        if (kill((pid_t)settings->choice.pids.items[i], 0) < 0 && errno == ESRCH)
            log_message("--pid: there is no process %u here", settings->choice.pids.items[i]);
    return 0;
}

int top_settings_check_sort(const struct top_settings *settings, const struct frame *frame,
                            struct error *error)
{
    struct fields fields;
    char names[sizeof(error->text) / 2] = "";

    fields_make(&fields, frame, settings->scope, settings->command);
    if (!settings->sort || fields_find(&fields, frame, settings->sort))
        return 0;
    for (size_t i = 0; i < fields.count; i++)
        text_append(names, sizeof(names), "%s%s", i ? ", " : "", fields.items[i].name);
    return error_set(error, EINVAL, "--sort: there is no column '%.100s'; there are: %s",
                     settings->sort, names);
}
