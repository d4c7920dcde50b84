#include "service/state.h"

#include "base/clock.h"
#include "base/log.h"
#include "counter/probe.h"
#include "export/carry.h"

static void take_snapshot(struct service *service, const struct snapshot *snapshot)
{
    totals_add(&service->totals, snapshot);
    control_server_publish(&service->control, snapshot);
    service->page_is_current = false;
}

void service_drain(struct service *service)
{
    take_snapshot(service, collector_drain(service->collector));
}

int service_pause(struct service *service, bool paused, uint64_t duration_ns, struct error *error)
{
    service->resume_ns = duration_ns ? clock_now_ns() + duration_ns : 0;
    if (paused == service->paused)
        return 0;
    service->paused = paused;
    service_drain(service);

    int result = collector_pause(service->collector, paused, error);

    service_drain(service);
    log_message(paused ? "paused: the hardware counters are free" : "resumed");
    return result;
}

void service_log_free_counters(const struct service *service)
{
    CLEANUP(pmu_set_destroy) struct pmu_set pmus = {};
    struct error ignored;

    if (!collector_uses_hardware(service->collector) || pmu_set_load(&pmus, nullptr, &ignored) < 0)
        return;
    for (size_t i = 0; i < pmus.count; i++) {
        int left =
            pmus.items[i].role == PMU_CORE ? probe_core(&pmus.items[i], false).free_count : -1;

        if (left >= 0)
            log_message("%d counters of %s are left for other programs; pmuctl pause frees ours",
                        left, pmus.items[i].name);
    }
}

void service_release(const struct service *service, struct configuration *configuration)
{
    if (configuration && configuration != service->started && configuration != service->current &&
        configuration != service->counting)
        configuration_free(configuration);
}

/* The old collector goes on counting until the new one is known to work. */
static int replace_collector(struct service *service, struct configuration *next,
                             struct error *error)
{
    CLEANUP(collector_closep) struct collector *collector = nullptr;
    int result = collector_open(&collector, &next->request, error);

    if (result < 0 || (service->paused && (result = collector_pause(collector, true, error)) < 0))
        return result;

    const struct snapshot *last = collector_drain(service->collector);

    collector_take_over(collector, service->collector);
    take_snapshot(service, last);

    const struct snapshot *first = collector_drain(collector);
    struct configuration *old = service->counting;

    totals_carry_over(&service->totals, first);
    take_snapshot(service, first);
    service->totals.lost[LOSS_COUNTER_STOPPED].value++;
    collector_close(service->collector);
    service->collector = TAKE_PTR(collector);
    service->counting = next;
    service_release(service, old);
    service_log_free_counters(service);
    return 0;
}

static bool same_text(const char *a, const char *b)
{
    return strcmp(a ?: "", b ?: "") == 0;
}

static bool listens_alike(const struct configuration *a, const struct configuration *b)
{
    for (const struct option_spec *spec = http_options; spec->name; spec++)
        if (spec->parse == option_string &&
            !same_text(*(const char *const *)((const char *)&a->http + spec->offset),
                       *(const char *const *)((const char *)&b->http + spec->offset)))
            return false;
    return same_text(a->socket, b->socket) && same_text(a->socket_group, b->socket_group) &&
           same_text(listen_address_format(&a->http.address).text,
                     listen_address_format(&b->http.address).text);
}

void service_reload(struct service *service)
{
    struct configuration *old = service->current;
    struct error error;
    int status;
    struct configuration *next = configuration_read(old->argc, old->argv, &status);

    if (next && !configuration_counts_alike(service->counting, next) &&
        replace_collector(service, next, &error) < 0) {
        log_message("%s", error.text);
        configuration_free(TAKE_PTR(next));
    }
    if (!next) {
        log_message("not reloaded; the old configuration goes on");
        return;
    }
    service->current = next;
    totals_configure(&service->totals, &next->export);
    service->page_is_current = false;
    service_release(service, old);
    log_message("reloaded%s",
                listens_alike(service->started, next)
                    ? ""
                    : ", except for the HTTP and socket options, which need a restart");
}
