#include "service/configuration.h"

#include "base/cleanup.h"
#include "base/log.h"
#include "control/client.h"

#define AT(field) offsetof(struct configuration, field)
static const struct option_spec service_options[] = {
    {"interval", 0, "TIME", option_period, AT(interval_ns), "1s",
     "Time between drains; a scrape drains too"},
    {"socket", 0, "PATH", option_string, AT(socket), CONTROL_DEFAULT_PATH,
     "Unix socket for pmu-top and pmuctl, or none"},
    {"socket-group", 0, "NAME", option_string, AT(socket_group), nullptr,
     "A group that may read from the socket"},
    {"config", 0, "FILE", option_string, AT(file.path), nullptr,
     "INI file of these options, read again on SIGHUP"},
    {},
};

DEFINE_CLEANUP(struct configuration *, configuration_free)

struct configuration *configuration_read(int argc, char **argv, int *exit_status)
{
    CLEANUP(configuration_freep) struct configuration *read = memory_new(1, sizeof(*read));
    struct count_settings counting = {};
    const struct command_line command = {
        .usage = "[OPTION]...\n"
                 "Counts hardware events for every process, and serves them to Prometheus.",
        .examples = "  pmu-agent\n"
                    "  pmu-agent --listen :19766 -e @default,@cache\n"
                    "  pmu-agent -e instructions:u,r20d1 --threads-of 'postgres*'\n",
        .groups = (const struct option_group[]){{count_options, &counting},
                                                {http_options, &read->http},
                                                {service_options, read},
                                                {export_options, &read->export},
                                                {0}},
        .supplement = config_file_apply,
        .context = &read->file,
    };
    struct error error;

    if (options_parse(&command, argc, argv, exit_status) < 0)
        return nullptr;
    if (count_request_make(&read->request, &counting, &error) < 0 ||
        http_settings_check(&read->http, &error) < 0) {
        log_message("%s", error.text);
        *exit_status = EXIT_USAGE;
        return nullptr;
    }
    if (strcasecmp(read->socket, "none") == 0)
        read->socket = nullptr;
    read->argc = argc;
    read->argv = argv;
    return TAKE_PTR(read);
}

void configuration_free(struct configuration *configuration)
{
    count_request_destroy(&configuration->request);
    config_file_destroy(&configuration->file);
    free(configuration);
}

bool configuration_counts_alike(const struct configuration *a, const struct configuration *b)
{
    const struct count_settings *x = &a->request.settings, *y = &b->request.settings;
    bool alike = x->events.count == y->events.count && x->accounting == y->accounting &&
                 x->budget == y->budget && x->max_records == y->max_records &&
                 x->skip_unsupported == y->skip_unsupported &&
                 memcmp(&a->request.cpus, &b->request.cpus, sizeof(a->request.cpus)) == 0;

    for (size_t i = 0; alike && i < x->events.count; i++)
        alike = strcmp(x->events.items[i], y->events.items[i]) == 0;
    return alike;
}
