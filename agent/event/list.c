/* From text to a list of events with distinct names. */
#include <errno.h>
#include <string.h>

#include "base/cleanup.h"
#include "event/group.h"
#include "event/resolve.h"

static void event_destroy(struct event *event)
{
    free(TAKE_PTR(event->encodings));
}

static bool same_modifiers(const struct event *a, const struct event *b)
{
    return a->exclude_user == b->exclude_user && a->exclude_kernel == b->exclude_kernel &&
           a->exclude_hv == b->exclude_hv && a->exclude_host == b->exclude_host &&
           a->exclude_guest == b->exclude_guest && a->exclude_idle == b->exclude_idle &&
           a->precise_ip == b->precise_ip;
}

/* Whether `later` repeats `earlier`, or spells it for another kind of core. */
static bool is_same_event(const struct event *earlier, const struct event *later)
{
    if (earlier->kind != later->kind || !same_modifiers(earlier, later))
        return false;
    for (size_t i = 0; i < later->encoding_count; i++) {
        const struct event_encoding *a = &later->encodings[i],
                                    *b = event_encoding_for(earlier, a->pmu);

        if (b ? a->type != b->type || a->config != b->config || a->config1 != b->config1 ||
                    a->config2 != b->config2
              : later->kind != EVENT_HARDWARE)
            return false;
    }
    return true;
}

/* Two events have one name. A list for a mixed fleet may do that if only one of them exists here.
 */
static int merge(struct event *earlier, struct event *later, struct error *error)
{
    bool optional = earlier->optional && later->optional;

    if (!earlier->encoding_count && later->encoding_count) {
        *earlier = *later;
        later->encodings = nullptr;
    } else if (later->encoding_count) {
        if (!is_same_event(earlier, later))
            return error_set(error, EEXIST,
                             "'%s' and '%s' are both named '%s'; give one a name= term",
                             earlier->spec, later->spec, later->name);
        for (size_t i = 0; i < later->encoding_count; i++)
            if (event_add_encoding(earlier, &later->encodings[i], error) < 0)
                return -ENOMEM;
        if (later->group_fixed && !earlier->group_fixed) {
            earlier->group = later->group;
            earlier->position = later->position;
            earlier->group_fixed = true;
        }
    }
    earlier->optional = optional;
    return 0;
}

static int add(struct event_list *list, const struct spec_list *specs, uint32_t position,
               const struct pmu_set *pmus, enum event_use use, struct error *error)
{
    const struct event_spec *spec = &specs->items[position];
    CLEANUP(event_destroy)
    struct event event = {
        .optional = spec->optional,
        .group = spec->group,
        .group_fixed = spec->braced,
        .position = position,
    };

    int result = event_resolve(&event, spec, pmus, use, error);

    if (result < 0) {
        error_prefix(error, "event '%s'", spec->text);
        return result;
    }
    if (result == EVENT_IS_BUILT_IN) {
        list->built_in_count++;
        return 0;
    }
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i].name, event.name) == 0)
            return merge(&list->items[i], &event, error);
    list->items[list->count++] = event;
    event.encodings = nullptr;
    return 0;
}

static int load(struct event_list *list, const char *const *texts, size_t count, const char *sysfs,
                enum event_use use, struct error *error)
{
    static const char *const default_list = "@default";
    CLEANUP(pmu_set_destroy) struct pmu_set pmus;
    CLEANUP(freep) struct spec_list *specs = nullptr;
    int result = pmu_set_load(&pmus, sysfs, error);

    *list = (struct event_list){};
    if (result == 0)
        result =
            spec_list_parse(&specs, count ? texts : &default_list, count ?: 1, pmus.sysfs, error);
    if (result != 0)
        return result;

    list->items = calloc(specs->count + 1, sizeof(*list->items));
    if (!list->items)
        return error_set(error, ENOMEM, "out of memory");
    for (uint32_t i = 0; result == 0 && i < specs->count; i++)
        result = add(list, specs, i, &pmus, use, error);
    if (result < 0 || (result = groups_arrange(list, error)) < 0)
        event_list_destroy(list);
    return result;
}

int event_list_parse(struct event_list *list, const char *const *texts, size_t count,
                     const char *sysfs, struct error *error)
{
    return load(list, texts, count, sysfs, EVENTS_ACCOUNTED, error);
}

int event_list_parse_for(enum event_use use, struct event_list *list, const char *const *texts,
                         size_t count, struct error *error)
{
    return load(list, texts, count, nullptr, use, error);
}

void event_list_destroy(struct event_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        event_destroy(&list->items[i]);
    free(list->items);
    *list = (struct event_list){};
}
