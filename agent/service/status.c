#include "service/status.h"

#include "base/clock.h"
#include "base/json.h"
#include "counter/registers.h"

static void report_configuration(json_object *root, const struct service *service)
{
    const struct configuration *current = service->current;
    const struct count_request *request = &service->counting->request;
    json_object *object = json_add_object(root, "configuration");

    json_add_text(object, "file", current->file.path);
    json_add_text(object, "listen", listen_address_format(&service->http.address).text);
    json_add_text(object, "accounting", accounting_names[request->settings.accounting]);
    json_add_real(object, "budget_percent", "%.6g", 100 * request->settings.budget);
    json_add_real(object, "interval_seconds", "%.6g",
                  (double)current->interval_ns * SECONDS_PER_NS);
    json_add_cpus(object, "cpus", &request->cpus);
    for (enum scope_kind kind = 0; kind < SCOPE_COUNT; kind++) {
        const struct scope *scope = &service->totals.scopes[kind];
        json_object *item = json_add_object(object, scope_names[kind]);

        json_add_number(item, "series", (int64_t)scope->exported.count);
        json_add_number(item, "limit", (int64_t)scope->limits.series);
    }
}

static void report_events(json_object *root, const struct totals *totals)
{
    json_object *events = json_add_array(root, "events");

    for (size_t i = 0; i < totals->latest->events.count; i++) {
        const struct snapshot_event *event = &totals->latest->events.items[i];
        const struct event_totals *times = &totals->events.items[i];
        json_object *item = json_add_item(events);

        json_add_text(item, "name", event->name);
        json_add_text(item, "spec", event->spec);
        json_add_text(item, "pmu", event->pmu);
        json_add_flag(item, "up", event->up);
        if (times->enabled_ns)
            json_add_real(item, "coverage", "%.6g",
                          (double)times->running_ns / (double)times->enabled_ns);
        if (event->enabled_ns)
            json_add_real(item, "recent_coverage", "%.6g",
                          (double)event->running_ns / (double)event->enabled_ns);
    }
}

static void report_cpu_modes(json_object *root, const struct snapshot *latest)
{
    struct cpu_list exact = {}, sampling = {}, overflow = {}, offline = {};
    json_object *object = json_add_object(root, "cpus");

    for (size_t i = 0; i < latest->cpus.count; i++) {
        const struct snapshot_cpu *cpu = &latest->cpus.items[i];

        cpu_list_add(!cpu->active               ? &offline
                     : cpu->overflow_accounting ? &overflow
                     : cpu->sampling            ? &sampling
                                                : &exact,
                     cpu->id);
    }
    json_add_cpus(object, "exact", &exact);
    json_add_cpus(object, "sampling", &sampling);
    json_add_cpus(object, "overflow", &overflow);
    json_add_cpus(object, "offline", &offline);
    json_add_cpus(object, "unwatched", &latest->unwatched);
}

static int report_registers(json_object *root, const struct service *service, struct error *error)
{
    CLEANUP(registers_closep) struct registers_bpf *reader = nullptr;
    const struct snapshot *latest = service->totals.latest;
    json_object *rows = json_add_array(root, "registers");
    int result = registers_open(&reader, error);

    for (size_t i = 0; result == 0 && i < latest->cpus.count * latest->events.count; i++) {
        uint32_t cpu = latest->cpus.items[i / latest->events.count].id;
        size_t event = i % latest->events.count;
        int fd = collector_counter_fd(service->collector, cpu, latest->events.items[event].column);
        struct counter_registers registers;

        if (fd < 0 || registers_read(reader, fd, &registers) < 0)
            continue;

        bool hardware = service->counting->request.events.items[event].kind == EVENT_HARDWARE;
        json_object *row = json_add_item(rows);

        json_add_number(row, "cpu", cpu);
        json_add_text(row, "event", latest->events.items[event].name);
        json_add_number(row, "counter", hardware && registers.scheduled ? registers.index : -1);
        if (hardware)
            json_add_hex(row, "control", registers.control);
        json_object_object_add(row, "count", json_object_new_uint64(registers.count));
    }
    return result;
}

int service_status(const struct service *service, bool with_registers, char **text,
                   struct error *error)
{
    CLEANUP(json_object_putp) json_object *root = json_object_new_object();
    uint64_t now_ns = clock_now_ns();

    json_add_text(root, "version", PMU_VERSION);
    json_add_number(root, "pid", getpid());
    json_add_number(root, "uptime_seconds",
                    (int64_t)((now_ns - service->started_ns) / NS_PER_SECOND));
    json_add_flag(root, "paused", service->paused);
    if (service->resume_ns > now_ns)
        json_add_real(root, "resumes_in_seconds", "%.6g",
                      (double)(service->resume_ns - now_ns) * SECONDS_PER_NS);
    report_configuration(root, service);
    report_cpu_modes(root, service->totals.latest);

    json_object *lost = json_add_object(root, "lost");

    for (size_t reason = 0; reason < LOSS_REASON_COUNT; reason++)
        json_add_number(lost, loss_reason_names[reason],
                        (int64_t)service->totals.lost[reason].value);
    report_events(root, &service->totals);

    int result = with_registers ? report_registers(root, service, error) : 0;

    *text = memory_copy_string(json_object_to_json_string(root));
    return result;
}
