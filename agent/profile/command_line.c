/* The options of `pmuctl profile`. */
#include "profile/run.h"

#define AT(member) offsetof(struct profile_settings, member)

static const struct option_spec specs[] = {
    {"events", 'e', "EVENT", option_append, AT(sampling.events), nullptr,
     "The event to sample [cycles, or cpu-clock without a PMU]"},
    {"period", 'c', "COUNT", option_count, AT(sampling.period), nullptr,
     "Sample every COUNT events [1 for software events and tracepoints]"},
    {"frequency", 'F', "HZ", option_count, AT(sampling.frequency), nullptr,
     "Samples per second and CPU [999 for hardware events and clocks]"},
    {"duration", 'd', "TIME", option_period, AT(duration_ns), nullptr,
     "Stop after this long, and end the command with SIGTERM"},
    {"pid", 'p', "PID", option_pid, AT(selection.pid), nullptr,
     "Only this process, with its threads"},
    {"cgroup", 0, "PATH", option_string, AT(selection.cgroup), nullptr,
     "Only this cgroup, with those below it"},
    {"cpus", 0, "LIST", option_string, AT(sampling.cpus), nullptr, "Only these CPUs"},
    {"with", 0, "EVENTS", option_append, AT(sampling.with), nullptr,
     "Read these events at each sample, for IPC or misses by function"},
    {"branches", 0, nullptr, option_flag, AT(sampling.branches), nullptr,
     "Add the hottest and most mispredicted branches"},
    {"no-stacks", 0, nullptr, option_flag, AT(sampling.no_stacks), nullptr,
     "Record the program counter alone"},
    {"max-stacks", 0, "COUNT", option_count, AT(sampling.max_stacks), nullptr,
     "Stacks to add up in the kernel; more cost time, but are kept"},
    {"format", 0, "FORMAT", option_string, AT(output.format), nullptr,
     "top, folded, svg or pprof [by FILE's extension, or top]"},
    {"output", 'o', "FILE", option_string, AT(output.path), nullptr, "Write the report here"},
    {"limit", 0, "ROWS", option_count, AT(output.row_limit), "30", "Rows in a table; 0 for all"},
    {"by-pid", 0, nullptr, option_flag, AT(output.by_pid), nullptr,
     "Keep processes of one name apart"},
    {},
};

int profile_run_command_line(int argc, char **argv)
{
    struct profile_settings settings = {.sampling = {.period = NOT_GIVEN, .frequency = NOT_GIVEN}};
    const struct command_line command = {
        .usage = "profile [OPTION]... [-- COMMAND...]\n"
                 "Finds the functions in which an event happens: in the whole machine, a process,\n"
                 "a cgroup, or a command and its descendants.",
        .examples = "  sudo pmuctl profile -d 10s\n"
                    "  sudo pmuctl profile -e cache-misses -p 812 -o misses.svg\n"
                    "  sudo pmuctl profile -e cycles --with instructions -- ./server --once\n"
                    "  sudo pmuctl profile --cgroup /system.slice/db.service -d 1m -o db.pb.gz\n",
        .groups = (const struct option_group[]){{specs, &settings}, {0}},
        .takes_operands = true,
    };
    int status;
    int first = options_parse(&command, argc, argv, &status);

    if (first < 0)
        return status;
    settings.selection.command = first < argc ? argv + first : nullptr;
    return profile_run(&settings);
}
