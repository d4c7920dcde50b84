#include "libpmu/events.h"

#include <errno.h>
#include <string.h>

#include "base/cleanup.h"
#include "event/resolve.h"

/* A thread's event has no CPU from which the kernel could tell which PMU a generic code is for. */
static void name_pmus(struct event *event, const struct pmu_set *pmus)
{
    for (size_t i = 0; pmus->core_count > 1 && i < event->encoding_count; i++) {
        struct event_encoding *encoding = &event->encodings[i];
        const struct pmu *pmu = pmu_set_find(pmus, encoding->pmu);

        if (pmu && (encoding->type == PERF_TYPE_HARDWARE || encoding->type == PERF_TYPE_HW_CACHE))
            encoding->config |= (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT;
    }
}

static int resolve(struct event *event, const struct event_spec *spec, const struct pmu_set *pmus,
                   struct error *error)
{
    int result = event_resolve(event, spec, pmus, EVENTS_COUNTED, error);

    if (result < 0)
        return result;
    if (!event->encoding_count)
        return error_set(error, ENOENT, "%s", event->lacking);
    if (event->kind == EVENT_UNCORE)
        return error_set(error, EOPNOTSUPP,
                         "it belongs to a whole socket, not to a thread; pmu-agent can count it");
    name_pmus(event, pmus);
    return 0;
}

static int append(struct event_list *list, const struct spec_list *specs,
                  const struct pmu_set *pmus, struct error *error)
{
    struct event *items = reallocarray(list->items, list->count + specs->count, sizeof(*items));

    if (!items)
        return error_set(error, ENOMEM, "out of memory");
    list->items = items;
    for (size_t i = 0; i < specs->count; i++) {
        struct event *event = &items[list->count++];

        *event = (struct event){};

        int result = resolve(event, &specs->items[i], pmus, error);

        if (result < 0) {
            error_prefix(error, "event '%s'", specs->items[i].text);
            return result;
        }
    }
    return 0;
}

int thread_events_add(struct event_list *list, const char *text, size_t limit, const char *sysfs,
                      struct error *error)
{
    CLEANUP(pmu_set_destroy) struct pmu_set pmus;
    CLEANUP(freep) struct spec_list *specs = nullptr;
    size_t before = list->count;
    int result =
        pmu_set_load(&pmus, sysfs, error) ?: spec_list_parse(&specs, &text, 1, pmus.sysfs, error);

    if (result != 0)
        return result;
    if (specs->count == 0)
        return error_set(error, EINVAL, "'%s' names no event", text);
    if (before + specs->count > limit)
        return error_set(error, E2BIG, "that makes %zu events, and the limit is %zu",
                         before + specs->count, limit);

    result = append(list, specs, &pmus, error);
    while (result < 0 && list->count > before)
        free(list->items[--list->count].encodings);
    return result;
}

int thread_events_copy(struct event_list *copy, const struct event_list *list, struct error *error)
{
    *copy = (struct event_list){.items = calloc(list->count, sizeof(*list->items))};
    if (!copy->items)
        return error_set(error, ENOMEM, "out of memory");
    for (size_t i = 0; i < list->count; i++) {
        struct event *event = &copy->items[copy->count++];

        *event = list->items[i];
        event->encodings = nullptr;
        event->encoding_count = 0;
        for (size_t j = 0; j < list->items[i].encoding_count; j++)
            if (event_add_encoding(event, &list->items[i].encodings[j], error) < 0)
                return -ENOMEM;
    }
    return 0;
}

/* Other events join every group, and count there while it is on its PMU. */
static bool find_on_pmu(const struct event_list *list, const char *pmu,
                        const struct event_encoding **encodings)
{
    for (size_t i = 0; i < list->count; i++) {
        const struct event *event = &list->items[i];

        encodings[i] =
            event->kind == EVENT_HARDWARE ? event_encoding_for(event, pmu) : event->encodings;
        /* A kind of core of which none has been online refuses a thread's events. */
        if (!encodings[i] || !cpu_list_count(&encodings[i]->cpus))
            return false;
    }
    return true;
}

bool thread_events_group(const struct event_list *list, size_t nth,
                         const struct event_encoding **encodings)
{
    for (const struct event *event = list->items; event < list->items + list->count; event++) {
        if (event->kind != EVENT_HARDWARE)
            continue;
        for (size_t i = 0; i < event->encoding_count; i++)
            if (find_on_pmu(list, event->encodings[i].pmu, encodings) && nth-- == 0)
                return true;
        return false;
    }
    return nth == 0 && find_on_pmu(list, "", encodings);
}
