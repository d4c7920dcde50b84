#include "account/settings.h"

#include <errno.h>
#include <string.h>

#include "base/cleanup.h"
#include "counter/topology.h"

constexpr int FEWEST_RECORDS = 256;
constexpr int MOST_RECORDS = 8000000;

const char *const accounting_names[] = {"auto", "exact", "overflow"};

static int parse_accounting(void *target, const char *text, struct error *error)
{
    int choice = option_choose(accounting_names, ARRAY_SIZE(accounting_names), text, error);

    if (choice >= 0)
        *(enum accounting *)target = (enum accounting)choice;
    return choice;
}

static int parse_percent(void *target, const char *text, struct error *error)
{
    char *end;
    double percent = strtod(text, &end);

    if (!(percent > 0 && percent <= 100) || end[strspn(end, "% ")])
        return error_set(error, EINVAL, "'%s' is not a percentage above 0 and up to 100", text);
    *(double *)target = percent / 100;
    return 0;
}

static int parse_records(void *target, const char *text, struct error *error)
{
    int result = option_count(target, text, error);
    uint64_t count = *(uint64_t *)target;

    if (result == 0 && (count < FEWEST_RECORDS || count > MOST_RECORDS))
        return error_set(error, ERANGE, "%s is not between %d and %d", text, FEWEST_RECORDS,
                         MOST_RECORDS);
    return result;
}

#define AT(field) offsetof(struct count_settings, field)
const struct option_spec count_options[] = {
    {"events", 'e', "LIST", option_append, AT(events), nullptr,
     "Events in perf's syntax; repeatable [cycles,instructions,cache-misses]"},
    {"skip-unsupported", 0, nullptr, option_flag, AT(skip_unsupported), nullptr,
     "Go on without named events that this machine lacks"},
    {"accounting", 0, "MODE", parse_accounting, AT(accounting), "auto",
     "exact, overflow, or auto: exact within the budget"},
    {"budget", 0, "PERCENT", parse_percent, AT(budget), "1",
     "Share of each CPU that auto may spend reading counters"},
    {"cpus", 0, "LIST", option_string, AT(cpus), nullptr,
     "CPUs to count on [all but isolated and nohz_full ones]"},
    {"max-records", 0, "N", parse_records, AT(max_records), nullptr,
     "Task records in the kernel [32,768 and 512 a CPU]"},
    {},
};

/* A kernel without the feature has no such list, or says "(null)". */
static struct cpu_list read_optional_cpus(const char *name)
{
    struct cpu_list cpus;
    struct error ignored;

    return topology_read_cpus(&cpus, name, &ignored) == 0 ? cpus : (struct cpu_list){};
}

static int choose_cpus(struct count_request *request, const char *text, struct error *error)
{
    struct cpu_list possible, online, isolated = read_optional_cpus("isolated");
    bool any_online = false;
    int result = topology_read_cpus(&possible, "possible", error);

    if (result < 0 || (result = topology_read_cpus(&online, "online", error)) < 0)
        return result;
    request->tickless = read_optional_cpus("nohz_full");
    cpu_list_for_each (cpu, &possible)
        if (!cpu_list_has(&isolated, cpu) && !cpu_list_has(&request->tickless, cpu))
            cpu_list_add(&request->cpus, cpu);
    if (text && (result = cpu_list_parse(&request->cpus, text, error)) < 0)
        return result;

    cpu_list_for_each (cpu, &request->cpus) {
        if (!cpu_list_has(&possible, cpu))
            return error_set(error, EINVAL, "this machine has no CPU %u", cpu);
        any_online |= cpu_list_has(&online, cpu);
        request->cpu_limit = cpu + 1;
    }
    request->leaves_out_cpus = cpu_list_count(&request->cpus) < cpu_list_count(&possible);
    return any_online ? 0 : error_set(error, EINVAL, "none of the chosen CPUs is online");
}

int count_request_make(struct count_request *request, const struct count_settings *settings,
                       struct error *error)
{
    *request = (struct count_request){.settings = *settings};

    int result = choose_cpus(request, settings->cpus, error);

    if (result < 0) {
        error_prefix(error, "--cpus");
        return result;
    }
    return event_list_parse(&request->events, settings->events.items, settings->events.count,
                            nullptr, error);
}

void count_request_destroy(struct count_request *request)
{
    event_list_destroy(&request->events);
}
