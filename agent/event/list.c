/* From text to a list of events with distinct names. */
#include <errno.h>
#include <string.h>

#include "base/cleanup.h"
#include "event/group.h"
#include "event/name.h"
#include "event/resolve.h"

static void event_destroy(struct event *event)
{
    free(TAKE_PTR(event->encodings));
}

static bool same_modifiers(const struct event *a, const struct event *b)
{
    static const struct event_encoding blank;
    struct perf_event_attr left, right;

    event_fill_attr(a, &blank, &left);
    event_fill_attr(b, &blank, &right);
    return memcmp(&left, &right, sizeof(left)) ==
           0; // NOLINT(bugprone-suspicious-memory-comparison)
}

static const struct event_encoding *encoding_for(const struct event *event, const char *pmu)
{
    for (size_t i = 0; i < event->encoding_count; i++)
        if (strcmp(event->encodings[i].pmu, pmu) == 0)
            return &event->encodings[i];
    return NULL;
}

/* Whether `later` repeats `earlier`, or spells it for another kind of core. */
static bool is_same_event(const struct event *earlier, const struct event *later)
{
    if (earlier->kind != later->kind || !same_modifiers(earlier, later))
        return false;
    for (size_t i = 0; i < later->encoding_count; i++) {
        const struct event_encoding *a = &later->encodings[i], *b = encoding_for(earlier, a->pmu);

        if (b ? a->type != b->type || a->config != b->config || a->config1 != b->config1 ||
                    a->config2 != b->config2
              : later->kind != EVENT_HARDWARE)
            return false;
    }
    return true;
}

static int take_new_encodings(struct event *earlier, const struct event *later, struct error *error)
{
    for (size_t i = 0; i < later->encoding_count; i++) {
        if (encoding_for(earlier, later->encodings[i].pmu))
            continue;

        struct event_encoding *added = pmu_add_encoding(&(struct pmu){0}, earlier);

        if (!added)
            return error_set(error, ENOMEM, "out of memory");
        *added = later->encodings[i];
    }
    return 0;
}

/* Two events have one name. A list for a mixed fleet may do that if only one of them exists here.
 */
static int merge(struct event *earlier, struct event *later, struct error *error)
{
    bool optional = earlier->optional && later->optional;

    if (!earlier->encoding_count && later->encoding_count) {
        *earlier = *later;
        later->encodings = NULL;
    } else if (later->encoding_count) {
        if (!is_same_event(earlier, later))
            return error_set(error, EEXIST,
                             "'%s' and '%s' are both named '%s'; give one a name= term",
                             earlier->spec, later->spec, later->name);
        if (take_new_encodings(earlier, later, error) < 0)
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
               const struct pmu_set *pmus, struct error *error)
{
    const struct event_spec *spec = &specs->items[position];
    CLEANUP(event_destroy)
    struct event event = {
        .optional = spec->optional,
        .group = spec->group,
        .group_fixed = spec->braced,
        .position = position,
    };

    if (name_is_built_in(spec->text) && !spec->inherited_modifiers[0])
        return 0;

    int result = event_resolve(&event, spec, pmus, error);

    if (result < 0) {
        error_prefix(error, "event '%s'", spec->text);
        return result;
    }
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i].name, event.name) == 0)
            return merge(&list->items[i], &event, error);
    list->items[list->count++] = event;
    event.encodings = NULL;
    return 0;
}

static int parse(struct event_list *list, const char *const *texts, size_t count,
                 const struct pmu_set *pmus, struct error *error)
{
    CLEANUP(freep) struct spec_list *specs = calloc(1, sizeof(*specs));
    int result = 0;

    if (!specs)
        return error_set(error, ENOMEM, "out of memory");
    specs->sysfs = pmus->sysfs;
    for (size_t i = 0; i < count; i++)
        if ((result = spec_list_add(specs, texts[i], error)) < 0)
            return result;

    list->items = calloc(specs->count + 1, sizeof(*list->items));
    if (!list->items)
        return error_set(error, ENOMEM, "out of memory");
    for (uint32_t i = 0; result == 0 && i < specs->count; i++)
        result = add(list, specs, i, pmus, error);
    return result ?: groups_arrange(list, error);
}

int event_list_parse(struct event_list *list, const char *const *texts, size_t count,
                     const char *sysfs, struct error *error)
{
    static const char *const default_list = "@default";
    CLEANUP(pmu_set_destroy) struct pmu_set pmus;
    int result = pmu_set_load(&pmus, sysfs, error);

    *list = (struct event_list){0};
    if (result == 0)
        result = parse(list, count ? texts : &default_list, count ?: 1, &pmus, error);
    if (result < 0)
        event_list_destroy(list);
    return result;
}

void event_list_destroy(struct event_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        event_destroy(&list->items[i]);
    free(list->items);
    *list = (struct event_list){0};
}
