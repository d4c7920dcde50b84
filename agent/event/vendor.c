#include "event/vendor.h"

#include <ctype.h>
#include <errno.h>
#include <perfmon/pfmlib_perf_event.h>
#include <pthread.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "event/libpfm.h"

/* Intel's names for what its fixed counters count, which most of libpfm4's tables leave out. */
static const struct {
    const char *name, *in_libpfm;
    bool architectural; /* false where that table means another clock by the name */
} synonyms[] = {
    {"inst_retired.any", "instruction_retired", true},
    {"cpu_clk_unhalted.thread", "unhalted_core_cycles", true},
    {"cpu_clk_unhalted.core", "unhalted_core_cycles", true},
    {"cpu_clk_unhalted.ref_tsc", "unhalted_reference_cycles", false},
};

/* Everything starts with read_table, and goes on only with what that has found. */
static struct libpfm pfm;

static void initialize(void)
{
    if (libpfm_find(&pfm))
        pfm.initialize(); /* if it fails, no table is present */
}

static bool read_table(int id, pfm_pmu_info_t *info)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, initialize);
    *info = (pfm_pmu_info_t){.size = sizeof(*info)};
    /* Its RAPL events come without their scale; the power PMU in sysfs has both. */
    return pfm.get_pmu_info && pfm.get_pmu_info((pfm_pmu_t)id, info) == PFM_SUCCESS &&
           (info->type == PFM_PMU_TYPE_CORE || info->type == PFM_PMU_TYPE_UNCORE) &&
           !strstr(info->name, "rapl");
}

bool vendor_next_table(int *cursor, struct vendor_table *table)
{
    pfm_pmu_info_t info;

    /* Newest first, so that a model's own table comes before the architectural one. */
    while (++*cursor < PFM_PMU_MAX) {
        if (read_table(PFM_PMU_MAX - *cursor, &info) && info.is_present) {
            *table = (struct vendor_table){info.name, info.type == PFM_PMU_TYPE_UNCORE,
                                           info.pmu == PFM_PMU_INTEL_X86_ARCH, info.first_event};
            return true;
        }
    }
    return false;
}

static const char *skip_table(const char *name)
{
    const char *separator = strstr(name, "::");

    return separator ? separator + 2 : name;
}

void vendor_strip_name(const char *name, char stripped[EVENT_SPEC_SIZE])
{
    name = skip_table(name);

    size_t length = strcspn(name, ".:");
    size_t mask_length = name[length] ? strcspn(name + length + 1, ":=") : 0;

    if (mask_length && name[length + 1 + mask_length] != '=')
        length += 1 + mask_length;
    snprintf(stripped, EVENT_SPEC_SIZE, "%.*s", (int)length, name);
}

static int encode(const char *table, const char *name, struct perf_event_attr *attr)
{
    pfm_perf_encode_arg_t argument = {.attr = attr, .size = sizeof(argument)};
    char qualified[2 * EVENT_SPEC_SIZE];

    *attr = (struct perf_event_attr){};
    snprintf(qualified, sizeof(qualified), "%s::%s", table, name);
    return pfm.get_os_event_encoding(qualified, PFM_PLM0 | PFM_PLM3 | PFM_PLMH, PFM_OS_PERF_EVENT,
                                     &argument);
}

int vendor_encode(const struct vendor_table *table, const char *name, struct perf_event_attr *attr,
                  struct error *error)
{
    const char *event = skip_table(name);
    size_t length = strlen(table->name);
    char stripped[EVENT_SPEC_SIZE];

    if (!text_consists_of(event, TEXT_WORD_CHARACTERS ".:="))
        return 0;
    if (event != name &&
        (event != name + length + 2 || strncasecmp(name, table->name, length) != 0))
        return 0;

    int result = encode(table->name, event, attr);

    for (size_t i = 0; result != PFM_SUCCESS && i < ARRAY_SIZE(synonyms); i++)
        if (strcasecmp(event, synonyms[i].name) == 0 &&
            (synonyms[i].architectural || !table->architectural))
            result = encode(table->name, synonyms[i].in_libpfm, attr);
    if (result == PFM_SUCCESS) {
        /* libpfm4 leaves guests out unasked. */
        attr->exclude_guest = attr->exclude_guest && strcasestr(event, ":mh");
        return 1;
    }
    vendor_strip_name(event, stripped);
    if (result == PFM_ERR_NOTFOUND || encode(table->name, stripped, attr) == PFM_ERR_ATTR)
        return 0;
    return error_set(error, EINVAL, "%s; `pmuctl list %.*s` shows its unit masks and attributes",
                     pfm.strerror(result), (int)strcspn(event, ".:"), event);
}

static bool read_event(int index, pfm_event_info_t *event)
{
    *event = (pfm_event_info_t){.size = sizeof(*event)};
    return pfm.get_event_info(index, PFM_OS_NONE, event) == PFM_SUCCESS;
}

static bool read_attribute(const pfm_event_info_t *event, int index, pfm_event_attr_info_t *info)
{
    *info = (pfm_event_attr_info_t){.size = sizeof(*info)};
    return pfm.get_event_attr_info(event->idx, index, PFM_OS_NONE, info) == PFM_SUCCESS;
}

static void to_perf_spelling(char name[EVENT_SPEC_SIZE], const char *event, const char *mask)
{
    snprintf(name, EVENT_SPEC_SIZE, "%s%s%s", event, mask ? "." : "", mask ?: "");
    for (char *at = name; *at; at++)
        *at = (char)tolower((unsigned char)*at);
}

static void visit_event(const char *table, const pfm_event_info_t *event, event_visitor *visit,
                        void *context)
{
    char name[EVENT_SPEC_SIZE], attributes[512] = "";
    struct event_entry entry = {name, nullptr, table, event->desc, attributes};
    pfm_event_attr_info_t info;

    for (int i = 0; read_attribute(event, i, &info); i++)
        if (info.type != PFM_ATTR_UMASK)
            text_append(attributes, sizeof(attributes), "%s%s%s", attributes[0] ? "|" : "",
                        info.name, info.type == PFM_ATTR_MOD_INTEGER ? "=N" : "");
    to_perf_spelling(name, event->name, nullptr);
    visit(&entry, context);

    for (int i = 0; read_attribute(event, i, &info); i++) {
        if (info.type == PFM_ATTR_UMASK) {
            to_perf_spelling(name, event->name, info.name);
            entry.description = info.desc;
            visit(&entry, context);
        }
    }
}

/* Those called `only`, or all if it is NULL. */
static void visit_events(const char *table, int first, const char *only, event_visitor *visit,
                         void *context)
{
    pfm_event_info_t event;

    for (int index = first; index >= 0; index = pfm.get_event_next(index))
        if (read_event(index, &event) && (!only || strcasecmp(event.name, only) == 0))
            visit_event(table, &event, visit, context);
}

void vendor_visit_table(const struct vendor_table *table, event_visitor *visit, void *context)
{
    visit_events(table->name, table->first_event, nullptr, visit, context);
}

void vendor_visit_namesakes(const char *name, event_visitor *visit, void *context)
{
    char event[EVENT_SPEC_SIZE];
    pfm_pmu_info_t info;

    for (size_t i = 0; i < ARRAY_SIZE(synonyms); i++)
        visit(&(struct event_entry){.name = synonyms[i].name}, context);
    vendor_strip_name(name, event);
    event[strcspn(event, ".:")] = '\0';
    for (int id = 0; id < PFM_PMU_MAX; id++)
        if (read_table(id, &info))
            visit_events(info.name, info.first_event, event, visit, context);
}
