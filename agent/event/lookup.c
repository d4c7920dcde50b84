#include "event/lookup.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "event/generic.h"
#include "event/tracepoint.h"
#include "event/vendor.h"
#include "event/zen.h"

bool lookup_covers(const struct lookup *lookup, const struct pmu *pmu)
{
    return !lookup->pmu_pattern || pmu_matches(pmu, lookup->pmu_pattern);
}

/* Adds an encoding, unless the PMU has one already. Returns 1 or a negative errno. */
static int add(struct lookup *lookup, const struct pmu *pmu, const struct event_encoding *codes,
               struct error *error)
{
    static const enum event_kind kinds[] = {
        [PMU_CORE] = EVENT_HARDWARE,         [PMU_UNCORE] = EVENT_UNCORE,
        [PMU_SOFTWARE] = EVENT_SOFTWARE,     [PMU_FREE_RUNNING] = EVENT_FREE_RUNNING,
        [PMU_TRACEPOINT] = EVENT_TRACEPOINT,
    };
    struct event *event = lookup->event;
    struct event_encoding encoding = *codes;

    if (pmu->role == PMU_OTHER)
        return error_set(error, EINVAL, "the PMU '%s' traces or samples; it has no counters",
                         pmu->name);
    if (event->encoding_count && event->kind != kinds[pmu->role])
        return error_set(error, EINVAL, "it matches '%s' and '%s', PMUs of two kinds; name one",
                         event->encodings[0].pmu, pmu->name);
    event->kind = kinds[pmu->role];
    text_copy(encoding.pmu, sizeof(encoding.pmu), pmu->name);
    encoding.cpus = pmu->cpus;
    return event_add_encoding(event, &encoding, error) ?: 1;
}

/* For the kernel's own types, which need no description in sysfs. */
static int add_everywhere(struct lookup *lookup, const char *name, enum pmu_role role,
                          const struct event_encoding *codes, struct error *error)
{
    struct pmu pmu = {.role = role};

    text_copy(pmu.name, sizeof(pmu.name), name);
    memset(&pmu.cpus, 0xff, sizeof(pmu.cpus));
    return lookup_covers(lookup, &pmu) ? add(lookup, &pmu, codes, error) : 0;
}

static int add_to_cores(struct lookup *lookup, const struct event_encoding *codes,
                        struct error *error)
{
    const struct pmu_set *pmus = lookup->pmus;
    int result = 0;

    if (pmus->core_count == 0)
        return add_everywhere(lookup, "cpu", PMU_CORE, codes, error);
    for (size_t i = 0; result >= 0 && i < pmus->count; i++) {
        const struct pmu *pmu = &pmus->items[i];
        struct event_encoding own = *codes;

        if (pmu->role != PMU_CORE || !lookup_covers(lookup, pmu))
            continue;
        if (own.type == PERF_TYPE_RAW && pmus->core_count > 1)
            own.type = pmu->type;
        /* Intel's hybrid PMUs (cpu_core, cpu_atom) are chosen by the upper half of config. Arm's
         * driver refuses that on 6.1, and finds the PMU from the CPU. */
        else if (own.type != PERF_TYPE_RAW && strncmp(pmu->name, "cpu_", 4) == 0)
            own.config |= (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT;
        result = add(lookup, pmu, &own, error);
    }
    return result;
}

/* Generic and raw names, which spell their codes out. */
static int find_code(struct lookup *lookup, const char *name, struct error *error)
{
    struct generic_event generic;
    struct event_encoding codes = {.type = PERF_TYPE_RAW};

    if (generic_parse_raw(name, &codes.config))
        return lookup->pmu_pattern ? lookup_config(lookup, codes.config, error)
                                   : add_to_cores(lookup, &codes, error);
    if (!generic_find(name, &generic))
        return 0;
    codes.type = generic.type;
    codes.config = generic.config;
    text_copy(lookup->canonical, sizeof(lookup->canonical), generic.name);
    return generic.type == PERF_TYPE_SOFTWARE
               ? add_everywhere(lookup, "software", PMU_SOFTWARE, &codes, error)
               : add_to_cores(lookup, &codes, error);
}

static int add_alias(struct lookup *lookup, const struct pmu *pmu, const struct alias *alias,
                     struct error *error)
{
    struct event_encoding codes = {.type = pmu->type};
    struct event *event = lookup->event;

    if (event->encoding_count && (event->scale != alias->scale || lookup->unit != alias->unit))
        return error_set(error, EINVAL, "'%s' and '%s' count it in different units; name one",
                         event->encodings[0].pmu, pmu->name);
    if (alias->snapshot && pmu->role != PMU_UNCORE)
        return error_set(error, EINVAL, "it is a level on each CPU, which no task can be charged");
    event->scale = alias->scale;
    event->gauge = alias->snapshot;
    lookup->unit = alias->unit;
    return alias_encode(alias, lookup->terms, pmu, &codes, error)
               ?: add(lookup, pmu, &codes, error);
}

static int find_alias(struct lookup *lookup, const char *name, struct error *error)
{
    for (size_t i = 0; i < lookup->pmus->count; i++) {
        const struct pmu *pmu = &lookup->pmus->items[i];
        struct alias alias;
        int result = lookup_covers(lookup, pmu) ? alias_find(pmu, name, &alias, error) : 0;

        if (result > 0)
            result = add_alias(lookup, pmu, &alias, error);
        if (result < 0)
            return result;
    }
    return lookup->event->encoding_count > 0;
}

/* Comes before the kernel's own answer, where that is wrong. */
static int find_zen_stalls(struct lookup *lookup, const char *name, struct error *error)
{
    struct generic_event generic;

    if (!generic_find(name, &generic) || strncmp(generic.name, "stalled-", 8) != 0 ||
        !zen_has_stale_stall_codes(lookup->pmus))
        return 0;
    if (!lookup->pmu_pattern)
        text_copy(lookup->canonical, sizeof(lookup->canonical), generic.name);
    if (generic.config == PERF_COUNT_HW_STALLED_CYCLES_FRONTEND)
        return add_to_cores(
            lookup,
            &(struct event_encoding){.type = PERF_TYPE_RAW, .config = ZEN2_FRONTEND_STALL_CODE},
            error);
    text_copy(lookup->event->lacking, sizeof(lookup->event->lacking),
              "this CPU has no such event; the kernel's code for it is that of Zen 1");
    return 1;
}

int lookup_kernel_name(struct lookup *lookup, const char *name, struct error *error)
{
    struct event_encoding codes = {.type = PERF_TYPE_TRACEPOINT};
    int result = find_zen_stalls(lookup, name, error);

    if (result != 0)
        return result;
    if (tracepoint_find(lookup->pmus->sysfs, name, &codes.config))
        return add_everywhere(lookup, "tracepoint", PMU_TRACEPOINT, &codes, error);
    /* A PMU's own spelling of a generic event can take further terms, so there it comes first. */
    if (lookup->pmu_pattern)
        return find_alias(lookup, name, error) ?: find_code(lookup, name, error);
    return find_code(lookup, name, error) ?: find_alias(lookup, name, error);
}

static int add_vendor_event(struct lookup *lookup, const struct vendor_table *table,
                            const struct perf_event_attr *attr, struct error *error)
{
    const struct pmu_set *pmus = lookup->pmus;
    struct event_encoding codes = {.type = attr->type,
                                   .config = attr->config,
                                   .config1 = attr->config1,
                                   .config2 = attr->config2};

    if (!table->uncore) {
        snprintf(lookup->modifiers, sizeof(lookup->modifiers), "%s%s%s%s",
                 attr->exclude_kernel ? "u" : "", attr->exclude_user ? "k" : "",
                 attr->exclude_host ? "G" : "", attr->exclude_guest ? "H" : "");
        if (pmus->core_count <= 1 || table->architectural)
            return add_to_cores(lookup, &codes, error);
    } else if (strcmp(pmus->sysfs, "/sys") != 0) {
        return 0; /* libpfm4 took the type from the real sysfs */
    }
    for (size_t i = 0; i < pmus->count; i++) {
        const struct pmu *pmu = &pmus->items[i];

        if (pmu->type == attr->type && pmu->role == (table->uncore ? PMU_UNCORE : PMU_CORE) &&
            lookup_covers(lookup, pmu))
            return add(lookup, pmu, &codes, error);
    }
    return 0;
}

int lookup_vendor_name(struct lookup *lookup, const char *name, struct error *error)
{
    struct vendor_table table;

    for (int cursor = 0; vendor_next_table(&cursor, &table);) {
        struct perf_event_attr attr;
        int result = vendor_encode(&table, name, &attr, error);

        if (result > 0)
            result = add_vendor_event(lookup, &table, &attr, error);
        if (result < 0 && lookup->event->encoding_count == 0)
            return result;
    }
    return lookup->event->encoding_count > 0;
}

int lookup_config(struct lookup *lookup, uint64_t config, struct error *error)
{
    int result = 0;

    for (size_t i = 0; result >= 0 && i < lookup->pmus->count; i++) {
        const struct pmu *pmu = &lookup->pmus->items[i];
        struct event_encoding codes = {.type = pmu->type, .config = config};

        if (lookup_covers(lookup, pmu))
            result = add(lookup, pmu, &codes, error);
    }
    return result;
}
