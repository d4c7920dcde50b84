#include "base/cleanup.h"
#include "base/log.h"
#include "top/top.h"

int main(int argc, char **argv)
{
    struct count_settings counting = {0};
    struct top_settings settings = {.limit = UINT64_MAX};
    const struct command_line command = {
        .usage = "[OPTION]...\nShows who used the CPUs and their counters.",
        .examples = "  pmu-top\n"
                    "  pmu-top --by cgroup -d 10s -e @cache\n"
                    "  pmu-top --by comm --json -n 60\n",
        .groups = (const struct option_group[]){{top_options, &settings},
                                                {count_options, &counting},
                                                {0}},
    };
    CLEANUP(count_request_destroy) struct count_request request = {0};
    struct error error;
    int status;

    if (options_parse(&command, argc, argv, &status) < 0)
        return status;
    if (count_request_make(&request, &counting, &error) < 0)
        status = EXIT_USAGE;
    else if (top_run(&settings, &request, &error) < 0)
        status = EXIT_RUNTIME;
    if (status != EXIT_SUCCESS)
        log_message("%s", error.text);
    return status;
}
