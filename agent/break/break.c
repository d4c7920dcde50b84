#include "break/break.h"

#include <errno.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "base/options.h"
#include "break/run_to.h"
#include "libpmu/events.h"

#define SETTING(member) offsetof(struct break_settings, member)

static const struct option_spec specs[] = {
    {"event", 'e', "EVENT", option_append, SETTING(events), nullptr, "The event to count"},
    {"count", 'c', "N", option_count, SETTING(count), nullptr,
     "Stop at the Nth; clocks count nanoseconds"},
    {"pid", 'p', "PID", option_pid, SETTING(tid), nullptr,
     "Count this thread, or this process's first, from now"},
    {"continue", 0, nullptr, option_flag, SETTING(resume), nullptr,
     "With --pid: let a stopped one run"},
    {"json", 0, nullptr, option_flag, SETTING(json), nullptr, "Print JSON"},
    {},
};

static int check_settings(const struct break_settings *settings, struct error *error)
{
    if (settings->events.count != 1)
        return error_set(error, EINVAL, "give one event, such as -e instructions:u");
    if (settings->count == 0)
        return error_set(error, EINVAL, "give a count of 1 or more, such as -c 10M");
    if (!settings->tid == !*settings->command)
        return error_set(error, EINVAL, "give either -p PID or -- COMMAND");
    if (settings->resume && !settings->tid)
        return error_set(error, EINVAL, "--continue needs -p PID");
    return 0;
}

static int resolve_event(struct event_list *list, const char *text, struct error *error)
{
    int result = thread_events_add(list, text, 1, nullptr, error);

    if (result == -E2BIG)
        return error_set(error, E2BIG, "'%s' is several events; give one", text);
    if (result == 0 && list->items->kind == EVENT_FREE_RUNNING)
        return error_set(error, EOPNOTSUPP, "%s cannot interrupt, so it cannot stop a thread",
                         text);
    return result;
}

int break_run(int argc, char **argv)
{
    struct break_settings settings = {};
    const struct command_line command = {
        .usage = "break -e EVENT -c N [OPTION]... {-p PID | -- COMMAND...}\n"
                 "Stops a thread at its Nth event, prints where, and leaves it for a debugger.",
        .examples = "  sudo pmuctl break -e instructions:u -c 10M -- ./server\n"
                    "  sudo pmuctl break -e major-faults -c 1 -p 812\n"
                    "  sudo pmuctl break -e syscalls:sys_enter_write -c 100 -p 812 --continue\n",
        .groups = (const struct option_group[]){{specs, &settings}, {0}},
        .takes_operands = true,
    };
    CLEANUP(event_list_destroy) struct event_list list = {};
    struct error error;
    int status, first = options_parse(&command, argc, argv, &status);

    if (first < 0)
        return status;
    settings.command = argv + first;
    if (check_settings(&settings, &error) < 0 ||
        resolve_event(&list, settings.events.items[0], &error) < 0) {
        log_message("%s", error.text);
        return EXIT_USAGE;
    }
    return run_to_count(&settings, list.items);
}
