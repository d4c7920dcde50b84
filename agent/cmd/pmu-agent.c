#include "base/cleanup.h"
#include "base/log.h"
#include "service/service.h"

int main(int argc, char **argv)
{
    struct count_settings counting = {0};
    struct service_settings settings = {0};
    const struct command_line command = {
        .usage = "[OPTION]...\n"
                 "Counts hardware events for every process, and serves them to Prometheus.",
        .examples = "  pmu-agent\n"
                    "  pmu-agent --listen :19766 -e @default,@cache\n"
                    "  pmu-agent -e instructions:u,r20d1 --threads-of 'postgres*'\n",
        .groups = (const struct option_group[]){{count_options, &counting},
                                                {http_options, &settings.http},
                                                {service_options, &settings},
                                                {export_options, &settings.export},
                                                {0}},
    };
    CLEANUP(count_request_destroy) struct count_request request = {0};
    struct error error;
    int status;

    if (options_parse(&command, argc, argv, &status) < 0)
        return status;
    if (count_request_make(&request, &counting, &error) < 0)
        status = EXIT_USAGE;
    else if (service_run(&settings, &request, &error) < 0)
        status = EXIT_RUNTIME;
    if (status != EXIT_SUCCESS)
        log_message("%s", error.text);
    return status;
}
