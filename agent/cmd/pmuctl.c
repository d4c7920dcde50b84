/* pmuctl: the table of commands, and each one's options. */
#include <errno.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "base/options.h"
#include "base/streams.h"
#include "base/text.h"
#include "break/break.h"
#include "control/client.h"
#include "inspect/inspect.h"
#include "profile/run.h"

#define INSPECT(member) offsetof(struct inspect_settings, member)

static const struct option_spec machine_specs[] = {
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

static const struct option_spec socket_specs[] = {
    {"socket", 0, "PATH", option_string, INSPECT(socket), CONTROL_DEFAULT_PATH,
     "The agent's socket"},
    {},
};

static const struct option_spec status_specs[] = {
    {"json", 0, nullptr, option_flag, INSPECT(json), nullptr, "Print JSON"},
    {"registers", 0, nullptr, option_flag, INSPECT(registers), nullptr,
     "Add each CPU's hardware counters; needs root"},
    {},
};

static const struct option_spec pause_specs[] = {
    {"for", 0, "TIME", option_period, INSPECT(pause_ns), nullptr, "Resume after this long"},
    {},
};

/* Each has one of the two functions, which return the exit status. */
static const struct subcommand {
    const char *name, *summary;
    int (*run)(int argc, char **argv); /* reads its own options */
    int (*inspect)(const struct inspect_settings *settings);
    const struct option_spec *specs[2];
    struct command_line line;
} subcommands[] = {
    {"info", "Describe the CPU, its counters and what stands in the way", .inspect = inspect_info,
     .specs = {machine_specs},
     .line.usage = "info [OPTION]...\n"
                   "Describes the CPU, its PMUs and their counters, and what stands in the way.",
     .line.examples = "  sudo pmuctl info\n"
                      "  sudo pmuctl info --json | jq '.pmus[0].counters'\n"},

    {"list", "List the events, with descriptions and attributes", .inspect = inspect_list,
     .specs = {machine_specs}, .line.takes_operands = true,
     .line.usage = "list [OPTION]... [PATTERN]...\n"
                   "Lists events. A pattern is part of a name, a wildcard, or one of the kinds\n"
                   "preset, hardware, software, cache, sysfs, vendor and tracepoint.",
     .line.examples = "  pmuctl list miss\n"
                      "  pmuctl list vendor\n"
                      "  sudo pmuctl list 'sched:*'\n"},

    {"explain", "Show what a list of events would ask of the kernel", .inspect = inspect_explain,
     .specs = {machine_specs, explain_specs}, .line.takes_operands = true,
     .line.usage = "explain [OPTION]... [LIST]...\n"
                   "Shows what a list of events, or the default one, would ask of the kernel.\n"
                   "It opens no counter.",
     .line.examples = "  pmuctl explain '{cycles,instructions}:u,@branch'\n"
                      "  pmuctl explain --json cpu/event=0xd1,umask=0x20,name=l3_miss/\n"},

    {"status", "Show the running agent's configuration and coverage", .inspect = inspect_status,
     .specs = {socket_specs, status_specs},
     .line.usage = "status [OPTION]...\nShows the running agent's configuration and coverage.",
     .line.examples = "  sudo pmuctl status\n  sudo pmuctl status --registers --json\n"},

    {"pause", "Make the agent hand back its hardware counters", .inspect = inspect_pause,
     .specs = {socket_specs, pause_specs},
     .line.usage = "pause [OPTION]...\n"
                   "Makes the agent hand back every hardware counter. Its other counts go on.",
     .line.examples = "  sudo pmuctl pause --for 10m\n"},

    {"resume", "Make the agent take them again", .inspect = inspect_resume, .specs = {socket_specs},
     .line.usage = "resume [OPTION]...\nMakes a paused agent take its hardware counters again.",
     .line.examples = "  sudo pmuctl resume\n"},

    {"break", "Stop a thread at its Nth event, for a debugger", .run = break_run},
    {"profile", "Find the functions in which an event happens", .run = profile_run_command_line},
};

static int run_inspection(const struct subcommand *subcommand, int argc, char **argv)
{
    struct inspect_settings settings = {};
    struct command_line command = subcommand->line;
    int status;

    command.groups = (const struct option_group[]){
        {subcommand->specs[0], &settings}, {subcommand->specs[1], &settings}, {}};

    int first = options_parse(&command, argc, argv, &status);

    if (first < 0)
        return status;
    settings.operands = (const char *const *)argv + first;
    settings.operand_count = (size_t)(argc - first);
    return subcommand->inspect(&settings);
}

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
        text_append(usage, sizeof(usage), "\n  %-10s%s", subcommands[i].name,
                    subcommands[i].summary);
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
    return subcommands[chosen].run ? subcommands[chosen].run(argc - 1, argv + 1)
                                   : run_inspection(&subcommands[chosen], argc - 1, argv + 1);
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
