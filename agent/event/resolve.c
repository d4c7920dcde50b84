#include "event/resolve.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "event/lookup.h"
#include "event/modifier.h"
#include "event/name.h"
#include "event/parts.h"
#include "event/unknown.h"

/* libpfm4 has unit masks and attributes named like perf's rarer modifiers (L2_LINES_IN:S), so in
 * its spelling they get the first look. */
static int find_in_vendor_spelling(struct lookup *lookup, struct parts *parts, const char *typed,
                                   struct error *error)
{
    char name[EVENT_SPEC_SIZE], modifiers[EVENT_SPEC_SIZE] = "";

    text_copy(name, sizeof(name), typed);
    modifiers_detach(name, "ukhp", modifiers);
    if (parts->has_slashes || strchr(name, '.') || strcmp(name, parts->head) == 0 ||
        lookup_vendor_name(lookup, name, error) <= 0)
        return 0;
    text_copy(parts->head, strlen(typed) + 1, name);
    text_copy(parts->modifiers, sizeof(parts->modifiers), modifiers);
    return 1;
}

/* Metrics call it cache_misses, so that is accepted too. */
static int find_with_hyphens(struct lookup *lookup, const char *typed, struct error *error)
{
    char name[EVENT_SPEC_SIZE];

    text_copy(name, sizeof(name), typed);
    for (char *at = name; (at = strchr(at, '_'));)
        *at = '-';
    return lookup_kernel_name(lookup, name, error);
}

static int find_by_name(struct lookup *lookup, struct parts *parts, const char *typed,
                        struct error *error)
{
    const struct term_list *terms = &parts->terms;
    const char *name = parts->head;
    bool may_name_pmu = parts->has_slashes && !strpbrk(name, ".:");

    /* With its own code or event name, the head can only be a PMU that is absent. */
    bool names_pmu = may_name_pmu && (terms_find(terms, "event") || terms_find(terms, "config") ||
                                      (terms->count && !terms->items[0].value));
    int result = lookup_kernel_name(lookup, name, error) ?: find_with_hyphens(lookup, name, error);

    lookup->may_be_vendor_name = !names_pmu;
    if (result == 0 && !names_pmu)
        result = find_in_vendor_spelling(lookup, parts, typed, error)
                     ?: lookup_vendor_name(lookup, name, error);
    if (result != 0)
        return result;
    return may_name_pmu ? unknown_pmu(lookup, name, error) : unknown_name(lookup, name, error);
}

/* `pmu` is the first that the head matches. */
static int find_on_pmu(struct lookup *lookup, struct parts *parts, const struct pmu *pmu,
                       struct error *error)
{
    const struct term *word = nullptr;

    lookup->pmu_pattern = parts->head;
    if (parts->terms.count == 0)
        return error_set(error, EINVAL, "no event or term is given between the slashes");
    for (size_t i = 0; !word && i < parts->terms.count; i++)
        if (!parts->terms.items[i].value && !term_is_field(pmu, parts->terms.items[i].name))
            word = &parts->terms.items[i];
    if (!word)
        return lookup_config(lookup, 0, error);

    const char *name = word->name;
    int result = lookup_kernel_name(lookup, name, error);

    lookup->may_be_vendor_name = pmu->role == PMU_CORE || strncasecmp(name, "unc_", 4) == 0;
    if (result == 0 && lookup->may_be_vendor_name)
        result = lookup_vendor_name(lookup, name, error);
    /* Beside a code, a stray word is a misspelt term, which encoding will report. */
    if (result == 0 && terms_find(&parts->terms, "event"))
        return lookup_config(lookup, 0, error);
    terms_remove(&parts->terms, word);
    return result ?: unknown_name(lookup, name, error);
}

static int find(struct lookup *lookup, struct parts *parts, const char *typed, struct error *error)
{
    for (size_t i = 0; parts->has_slashes && i < lookup->pmus->count; i++)
        if (pmu_matches(&lookup->pmus->items[i], parts->head))
            return find_on_pmu(lookup, parts, &lookup->pmus->items[i], error);
    return find_by_name(lookup, parts, typed, error);
}

static int encode_terms(const struct lookup *lookup, struct error *error)
{
    int result = 0;

    for (size_t i = 0; lookup->terms->count && i < lookup->event->encoding_count; i++) {
        struct event_encoding *encoding = &lookup->event->encodings[i];
        const struct pmu *pmu = pmu_set_find(lookup->pmus, encoding->pmu);

        /* There, config is the kernel's number for the event, not a set of fields. */
        if (lookup->canonical[0] || !pmu)
            return error_set(error, EINVAL,
                             "the term '%s' needs an event of a PMU, as in cpu/event=0x3c,%s.../",
                             lookup->terms->items[0].name, lookup->terms->items[0].name);
        if ((result = terms_encode(lookup->terms, pmu, encoding, error)) < 0)
            break;
    }
    return result;
}

static void recognise_clock(struct lookup *lookup)
{
    struct event *event = lookup->event;

    if (event->kind == EVENT_SOFTWARE && event->encodings[0].config <= PERF_COUNT_SW_TASK_CLOCK) {
        event->kind = EVENT_CLOCK;
        event->scale = 1e-9;
        lookup->unit = "seconds";
    }
}

static int assign_name(struct lookup *lookup, const struct parts *parts, enum event_use use,
                       struct error *error)
{
    char derived[2 * EVENT_SPEC_SIZE];

    snprintf(derived, sizeof(derived), "%s%s",
             lookup->canonical[0] && !lookup->pmu_pattern ? lookup->canonical : parts->head,
             parts->name_tail);
    return name_assign(lookup->event, parts->chosen_name, derived, lookup->unit, use, error);
}

/* page-faults:u is an event of its own; a group's :W changes nothing that is counted. */
static bool is_built_in(const struct parts *parts, const struct event_spec *spec)
{
    char modifiers[EVENT_SPEC_SIZE + SPEC_MODIFIERS_SIZE];
    struct event probe = {};
    struct error ignored;

    snprintf(modifiers, sizeof(modifiers), "%s%s", parts->modifiers, spec->inherited_modifiers);
    return name_is_built_in(parts->head) && !parts->chosen_name && !parts->terms.count &&
           modifiers_apply(&probe, modifiers, &ignored) == 0 && !probe.exclude_user &&
           !probe.exclude_kernel && !probe.exclude_host && !probe.exclude_guest &&
           !probe.exclude_idle;
}

int event_resolve(struct event *event, const struct event_spec *spec, const struct pmu_set *pmus,
                  enum event_use use, struct error *error)
{
    struct parts parts = {};
    struct lookup lookup = {.pmus = pmus, .terms = &parts.terms, .event = event};
    int result = parts_split(&parts, spec->text, error);

    if (result < 0)
        return result;
    if (use == EVENTS_ACCOUNTED && is_built_in(&parts, spec))
        return EVENT_IS_BUILT_IN;

    event->scale = 1;
    text_copy(event->spec, sizeof(event->spec), spec->text);
    if (spec->inherited_modifiers[0])
        text_append(event->spec, sizeof(event->spec), "%s%s",
                    parts.has_slashes || parts.modifiers[0] ? "" : ":", spec->inherited_modifiers);
    if ((result = find(&lookup, &parts, spec->text, error)) < 0)
        return result;
    text_append(parts.modifiers, sizeof(parts.modifiers), "%s%s", spec->inherited_modifiers,
                lookup.modifiers);
    if ((result = encode_terms(&lookup, error)) < 0)
        return result;
    recognise_clock(&lookup);
    return modifiers_apply(event, parts.modifiers, error)
               ?: modifiers_check(event, use == EVENTS_SAMPLED, error)
               ?: assign_name(&lookup, &parts, use, error);
}
