#include <locale.h>

#include "account/collector.h"
#include "base/streams.h"
#include "top/run.h"

struct program {
    struct top_settings top;
    struct count_settings counting;
    struct count_request request;
    struct collector *collector;
};

static void program_destroy(struct program *program)
{
    collector_closep(&program->collector);
    count_request_destroy(&program->request);
}

static int open_counters(void *context, struct error *error)
{
    struct program *program = context;

    return collector_open(&program->collector, &program->request, error)
               ?: collector_fd(program->collector);
}

static bool attend_counters(void *context)
{
    return collector_attend(((struct program *)context)->collector);
}

static const struct snapshot *drain_counters(void *context)
{
    return collector_drain(((struct program *)context)->collector);
}

static int settle(void *context, struct option_index *index, struct error *error)
{
    struct program *program = context;
    struct count_settings *counting = &program->counting;

    counting->mark_descendants = program->top.command;
    if (program->top.command && counting->accounting == ACCOUNTING_AUTO)
        counting->accounting = ACCOUNTING_EXACT;
    return top_settings_settle(&program->top,
                               counting->events.count || counting->skip_unsupported ||
                                   counting->cpus || counting->max_records ||
                                   options_given(index, "accounting") ||
                                   options_given(index, "budget"),
                               error);
}

int main(int argc, char **argv)
{
    CLEANUP(program_destroy)
    struct program program = {
        .top = {.scope = TOP_SCOPE_COUNT,
                .frames = NOT_GIVEN,
                .limit = NOT_GIVEN,
                .counters = {&program, open_counters, attend_counters, drain_counters}}};
    const struct command_line command = {
        .usage = "[OPTION]... [-- COMMAND...]\n"
                 "Shows who used the CPUs, and how well. Reads from a running pmu-agent unless an\n"
                 "option from --events on is given. With a COMMAND, counts it and its descendants.",
        .examples = "  pmu-top\n"
                    "  pmu-top --live\n"
                    "  pmu-top --by cgroup -d 10s -e @cache --sort mpki\n"
                    "  pmu-top --by comm --json -n 60\n"
                    "  pmu-top -- make -j8\n",
        .groups = (const struct option_group[]){{top_options, &program.top},
                                                {count_options, &program.counting},
                                                {}},
        .supplement = settle,
        .context = &program,
    };
    struct error error;
    int own = 1, status;

    streams_reserve();
    /* A stray word is a mistake, not a program to run as root. */
    while (own < argc && strcmp(argv[own], "--") != 0)
        own++;
    program.top.command = own < argc ? argv + own + 1 : nullptr;
    if (options_parse(&command, own, argv, &status) < 0)
        return status;
    if (count_request_make(&program.request, &program.counting, &error) < 0)
        return run_fail(EXIT_USAGE, &error);
    /* Only the character set: numbers are written in one way everywhere. */
    setlocale(LC_CTYPE, "");
    if (program.top.command)
        return run_command(&program.top);
    return program.top.live ? run_live(&program.top) : run_frames(&program.top);
}
