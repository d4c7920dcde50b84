#include "event/unknown.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "event/generic.h"
#include "event/modifier.h"
#include "event/suggest.h"
#include "event/tracepoint.h"
#include "event/vendor.h"

#define SEE_LIST "; `pmuctl list` shows the events"

static int mark_lacking(const struct lookup *lookup, const struct error *reason)
{
    text_copy(lookup->event->lacking, sizeof(lookup->event->lacking), reason->text);
    return 0;
}

static void consider_local_names(const struct lookup *lookup, struct suggestions *suggestions)
{
    struct generic_event generic;
    struct vendor_table table;

    for (size_t cursor = 0; !lookup->pmu_pattern && generic_next(&cursor, &generic);)
        suggestions_visit(&(struct event_entry){.name = generic.name, .aliases = generic.aliases},
                          suggestions);
    for (size_t i = 0; i < lookup->pmus->count; i++)
        if (lookup_covers(lookup, &lookup->pmus->items[i]))
            alias_visit_all(&lookup->pmus->items[i], suggestions_visit, suggestions);
    for (int cursor = 0; lookup->may_be_vendor_name && vendor_next_table(&cursor, &table);)
        vendor_visit_table(&table, suggestions_visit, suggestions);
}

static int unknown_on_pmu(const struct lookup *lookup, const char *name, struct error *error)
{
    struct suggestions suggestions = {.typed = name};

    consider_local_names(lookup, &suggestions);
    error_format(error, "the PMU '%s' has no event or term '%s'", lookup->pmu_pattern, name);
    suggestions_append(&suggestions, SEE_LIST, error);
    if (name[0] == '.' || !text_consists_of(name, TEXT_WORD_CHARACTERS ".:") ||
        (suggestions.count && suggestions.distance <= 1))
        return -EINVAL;
    return mark_lacking(lookup, error);
}

static int unknown_tracepoint(const struct lookup *lookup, const char *name, struct error *error)
{
    struct suggestions suggestions = {.typed = name};

    lookup->event->kind = EVENT_TRACEPOINT;
    if (tracepoint_check_access(lookup->pmus->sysfs, error) == 0) {
        tracepoint_visit(lookup->pmus->sysfs, "*:*", suggestions_visit, &suggestions);
        error_format(error, "this kernel has no such tracepoint");
        suggestions_append(&suggestions, SEE_LIST, error);
    }
    return mark_lacking(lookup, error);
}

/* "cycles:x" is neither a tracepoint nor a vendor's name. */
static int check_modifiers(const char *name, struct error *error)
{
    char head[EVENT_SPEC_SIZE], *tail = head;
    struct generic_event generic;

    text_copy(head, sizeof(head), name);
    strsep(&tail, ":");
    if (tail && (generic_find(head, &generic) || generic_parse_raw(head, &generic.config)))
        return modifiers_apply(&(struct event){}, tail, error);
    return 0;
}

int unknown_name(const struct lookup *lookup, const char *name, struct error *error)
{
    char stripped[EVENT_SPEC_SIZE];
    struct suggestions suggestions = {.typed = stripped};

    if (lookup->pmu_pattern)
        return unknown_on_pmu(lookup, name, error);

    vendor_strip_name(name, stripped);
    vendor_visit_namesakes(name, suggestions_visit, &suggestions);

    bool known_elsewhere = suggestions.count && suggestions.distance == 0;

    if (!known_elsewhere && check_modifiers(name, error) < 0)
        return -EINVAL;
    if (!suggestions.count && tracepoint_is_well_formed(name))
        return unknown_tracepoint(lookup, name, error);
    if (!known_elsewhere)
        consider_local_names(lookup, &suggestions);

    /* libpfm4 knows only the CPUs of this architecture that are older than itself. */
    bool looks_like_vendor_name = (strchr(name, '.') || strstr(name, "::")) &&
                                  text_consists_of(name, TEXT_WORD_CHARACTERS ".:=");

    if (known_elsewhere || (looks_like_vendor_name && !suggestions.count)) {
        error_format(error, "libpfm4 has no such vendor event for this CPU; give its code, as in "
                            "cpu/event=0xd1,umask=0x20/, or see `pmuctl list`");
        return mark_lacking(lookup, error);
    }
    error_format(error, "unknown name");
    suggestions_append(&suggestions,
                       strpbrk(name, TEXT_SPACES) ? "; commas separate events" : SEE_LIST, error);
    return -EINVAL;
}

int unknown_pmu(const struct lookup *lookup, const char *name, struct error *error)
{
    struct suggestions suggestions = {.typed = name};

    if (!text_consists_of(name, TEXT_WORD_CHARACTERS ".*?[]"))
        return error_set(error, EINVAL, "'%s' is not the name of a PMU", name);
    for (size_t i = 0; i < lookup->pmus->count; i++) {
        const struct pmu *pmu = &lookup->pmus->items[i];

        /* "cpu" is what x86 calls the core PMU when all cores are alike. */
        if (strcasecmp(name, "cpu") != 0)
            suggestions_consider(&suggestions, pmu->name);
        else if (pmu->role == PMU_CORE && suggestions.count < SUGGESTION_LIMIT)
            text_copy(suggestions.names[suggestions.count++], EVENT_SPEC_SIZE, pmu->name);
    }
    error_format(error, "this machine has no PMU '%s'", name);
    suggestions_append(&suggestions, "; `pmuctl info` shows the PMUs", error);
    return mark_lacking(lookup, error);
}
