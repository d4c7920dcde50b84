#include "event/group.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "event/ratio.h"

/* What nearly every core PMU can hold, even with the NMI watchdog on one counter. */
constexpr int RATIO_GROUP_LIMIT = 4;

static bool may_join(const struct event *event)
{
    return event->kind == EVENT_HARDWARE && event->encoding_count > 0 && !event->group_fixed;
}

static void join(struct event_list *list, uint32_t one, uint32_t other)
{
    size_t size = 0;

    for (size_t i = 0; i < list->count; i++)
        size += list->items[i].group == one || list->items[i].group == other;
    for (size_t i = 0; size <= RATIO_GROUP_LIMIT && i < list->count; i++)
        if (list->items[i].group == one || list->items[i].group == other)
            list->items[i].group = one < other ? one : other;
}

/* Multiplexed apart, a ratio's two counts would come from different moments. */
static void join_ratios(struct event_list *list)
{
    const char *names[EVENT_LIST_LIMIT] = {};
    struct ratio ratios[RATIO_LIMIT];

    for (size_t i = 0; i < list->count; i++)
        names[i] = may_join(&list->items[i]) ? list->items[i].name : "";

    size_t count = ratios_find(names, list->count, ratios);

    for (size_t i = 0; i < count; i++)
        join(list, list->items[ratios[i].numerator].group,
             list->items[ratios[i].denominator].group);
}

static int compare_places(const void *left, const void *right)
{
    const struct event *a = left, *b = right;

    return a->group != b->group ? (int)a->group - (int)b->group
                                : (int)a->position - (int)b->position;
}

static bool can_share_group(const struct event *a, const struct event *b)
{
    if (!a->encoding_count || !b->encoding_count)
        return true;
    if (a->kind != EVENT_UNCORE && b->kind != EVENT_UNCORE)
        return true;
    return a->encoding_count == b->encoding_count &&
           strcmp(a->encodings[0].pmu, b->encodings[0].pmu) == 0;
}

int groups_arrange(struct event_list *list, struct error *error)
{
    join_ratios(list);
    qsort(list->items, list->count, sizeof(*list->items), compare_places);

    for (uint32_t first = 0, number = 0, end; first < list->count; first = end, number++) {
        uint32_t group = list->items[first].group;

        for (end = first; end < list->count && list->items[end].group == group; end++) {
            list->items[end].group = number;
            for (uint32_t i = first; i < end; i++)
                if (!can_share_group(&list->items[i], &list->items[end]))
                    return error_set(error, EINVAL,
                                     "'%s' and '%s' are on different PMUs, so they cannot be in "
                                     "one group; move one out of the braces",
                                     list->items[i].spec, list->items[end].spec);
        }
    }
    return 0;
}
