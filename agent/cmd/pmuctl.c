/* pmuctl: the table of commands, and each one's options. */
#include <errno.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "base/options.h"
#include "base/streams.h"
#include "break/break.h"
#include "inspect/agent_commands.h"
#include "inspect/inspect.h"
#include "profile/run.h"

#define INSPECT(member) offsetof(struct inspect_settings, member)

static const struct option_spec inspect_specs[] = {
    {"json", 0, nullptr, option_flag, INSPECT(json), nullptr, "Print JSON"},
    {"sysfs", 0, "DIR", option_string, INSPECT(sysfs), nullptr,
     "Read the PMUs from this copy of another machine's /sys"},
    {},
};

static const struct option_spec explain_specs[] = {
    {"skip-unsupported", 0, nullptr, option_flag, INSPECT(skip_unsupported), nullptr,
     "Leave out events that this machine lacks"},
    {},
};

/* `more_specs` may be NULL. */
static int run_inspection(int (*inspect)(const struct inspect_settings *),
                          struct command_line command, const struct option_spec *more_specs,
                          int argc, char **argv)
{
    struct inspect_settings settings = {};
    const struct option_group groups[] = {{inspect_specs, &settings}, {more_specs, &settings}, {0}};
    int status;

    command.groups = groups;

    int first = options_parse(&command, argc, argv, &status);

    if (first < 0)
        return status;
    settings.operands = (const char *const *)argv + first;
    settings.operand_count = (size_t)(argc - first);
    return inspect(&settings);
}

static int run_info(int argc, char **argv)
{
    static const struct command_line command = {
        .usage = "info [OPTION]...\n"
                 "Describes the CPU, its PMUs and their counters, and what stands in the way.",
        .examples = "  sudo pmuctl info\n"
                    "  sudo pmuctl info --json | jq '.pmus[0].counters'\n",
    };

    return run_inspection(inspect_info, command, nullptr, argc, argv);
}

static int run_list(int argc, char **argv)
{
    static const struct command_line command = {
        .usage = "list [OPTION]... [PATTERN]...\n"
                 "Lists events. A pattern is part of a name, a wildcard, or one of the kinds\n"
                 "preset, hardware, software, cache, sysfs, vendor and tracepoint.",
        .examples = "  pmuctl list miss\n"
                    "  pmuctl list vendor\n"
                    "  sudo pmuctl list 'sched:*'\n",
        .takes_operands = true,
    };

    return run_inspection(inspect_list, command, nullptr, argc, argv);
}

static int run_explain(int argc, char **argv)
{
    static const struct command_line command = {
        .usage = "explain [OPTION]... [LIST]...\n"
                 "Shows what a list of events, or the default one, would ask of the kernel.\n"
                 "It opens no counter.",
        .examples = "  pmuctl explain '{cycles,instructions}:u,@branch'\n"
                    "  pmuctl explain --json cpu/event=0xd1,umask=0x20,name=l3_miss/\n",
        .takes_operands = true,
    };

    return run_inspection(inspect_explain, command, explain_specs, argc, argv);
}

static const struct subcommand {
    const char *name;
    int (*run)(int argc, char **argv); /* returns the exit status */
    const char *summary;
} subcommands[] = {
    {"info", run_info, "Describe the CPU, its counters and what stands in the way"},
    {"list", run_list, "List the events, with descriptions and attributes"},
    {"explain", run_explain, "Show what a list of events would ask of the kernel"},
    {"status", control_run_status, "Show the running agent's configuration and coverage"},
    {"pause", control_run_pause, "Make the agent hand back its hardware counters"},
    {"resume", control_run_resume, "Make the agent take them again"},
    {"break", break_run, "Stop a thread at its Nth event, for a debugger"},
    {"profile", profile_run_command_line, "Find the functions in which an event happens"},
};

/* Answers --help and --version, and otherwise says that a command is needed. */
static int run_without_subcommand(int argc, char **argv)
{
    char usage[1024] = "COMMAND [OPTION]...\n\nCommands, each with its own --help:";
    const struct command_line command = {
        .usage = usage,
        .examples = "  sudo pmuctl info\n"
                    "  pmuctl list cache\n"
                    "  pmuctl explain cycles:u,LLC-load-misses\n",
        .groups = (const struct option_group[]){{0}},
    };
    int status;

    for (size_t i = 0; i < ARRAY_SIZE(subcommands); i++)
        snprintf(strchr(usage, '\0'), sizeof(usage) - strlen(usage), "\n  %-10s%s",
                 subcommands[i].name, subcommands[i].summary);
    if (options_parse(&command, argc, argv, &status) < 0)
        return status;
    fprintf(stderr, "Usage: pmuctl %s\n", usage);
    return EXIT_USAGE;
}

static int run_subcommand(int argc, char **argv)
{
    const char *names[ARRAY_SIZE(subcommands)];
    struct error error;

    for (size_t i = 0; i < ARRAY_SIZE(subcommands); i++)
        names[i] = subcommands[i].name;

    int chosen = option_choose(names, ARRAY_SIZE(names), argv[1], &error);

    if (chosen < 0) {
        log_message("the command %s", error.text);
        return EXIT_USAGE;
    }
    argv[1] = argv[0]; /* getopt starts its messages with the first word */
    return subcommands[chosen].run(argc - 1, argv + 1);
}

int main(int argc, char **argv)
{
    streams_reserve();

    int status = argc > 1 && argv[1][0] != '-' ? run_subcommand(argc, argv)
                                               : run_without_subcommand(argc, argv);

    if (fflush(stdout) != 0 || ferror(stdout)) {
        log_message("cannot write the output: %s", strerror(errno));
        return EXIT_RUNTIME;
    }
    return status;
}
