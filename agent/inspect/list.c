/* pmuctl list: every event that has a name here. */
#include <fnmatch.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "counter/perf.h"
#include "event/alias.h"
#include "event/generic.h"
#include "event/preset.h"
#include "event/tracepoint.h"
#include "event/vendor.h"
#include "inspect/inspect.h"
#include "inspect/report.h"

struct listing {
    const struct inspect_settings *settings;
    json_object *rows;
    json_object *seen; /* the boxes of an uncore PMU all have the same events */
    const char *kind;  /* of the entries now being visited */
    char attributes[1024];
};

static bool matches(const char *pattern, const struct event_entry *entry, const char *kind)
{
    if (strpbrk(pattern, "*?["))
        return fnmatch(pattern, entry->name, FNM_CASEFOLD) == 0;
    return strcasestr(entry->name, pattern) || strcasecmp(kind, pattern) == 0 ||
           text_is_one_of(pattern, entry->aliases ?: "");
}

static void report_choices(json_object *row, const char *key, const char *choices)
{
    json_object *array = json_add_array(row, key);

    for (size_t length; choices && *choices; choices += length + (choices[length] == '|')) {
        length = strcspn(choices, "|");
        json_object_array_add(array, json_object_new_string_len(choices, (int)length));
    }
}

/* NULL if the entry is not wanted. */
static json_object *add_row(struct listing *listing, const struct event_entry *entry)
{
    bool wanted = listing->settings->operand_count == 0;

    for (size_t i = 0; i < listing->settings->operand_count; i++)
        wanted = wanted || matches(listing->settings->operands[i], entry, listing->kind);
    if (!wanted || json_object_object_get_ex(listing->seen, entry->name, nullptr))
        return nullptr;
    json_object_object_add(listing->seen, entry->name, nullptr);

    json_object *row = json_add_item(listing->rows);

    json_add_text(row, "name", entry->name);
    json_add_text(row, "kind", listing->kind);
    json_add_text(row, "pmu", entry->pmu);
    json_add_text(row, "description", entry->description);
    report_choices(row, "aliases", entry->aliases);
    report_choices(row, "attributes", entry->attributes);
    json_add_flag(row, "supported", -1);
    return row;
}

static void add_entry(const struct event_entry *entry, void *context)
{
    add_row(context, entry);
}

/* The generic names exist everywhere, but each CPU backs only some. Negative if unknown. */
static int try_generic(const struct generic_event *generic)
{
    CLEANUP(event_list_destroy) struct event_list list;
    struct error ignored;
    int supported = 0;

    if (event_list_parse_for(EVENTS_COUNTED, &list, (const char *[]){generic->name}, 1, &ignored) <
        0)
        return -1;
    list.items->exclude_kernel = true; /* needs the least privilege */
    for (size_t i = 0; supported == 0 && i < list.items->encoding_count; i++) {
        if (!cpu_list_count(&list.items->encodings[i].cpus))
            continue;

        CLEANUP(closep) int fd = perf_open(list.items, &list.items->encodings[i], -1, -1, 0);

        supported = fd >= 0 ? 1 : perf_is_unsupported(fd) ? 0 : -1;
    }
    return supported;
}

static void add_generic_events(struct listing *listing)
{
    struct generic_event generic;

    for (size_t cursor = 0; generic_next(&cursor, &generic);) {
        listing->kind = generic.type == PERF_TYPE_HARDWARE   ? "hardware"
                        : generic.type == PERF_TYPE_SOFTWARE ? "software"
                                                             : "cache";

        json_object *row = add_row(listing, &(struct event_entry){.name = generic.name,
                                                                  .aliases = generic.aliases,
                                                                  .description = generic.help});

        if (row && !listing->settings->sysfs)
            json_add_flag(row, "supported", try_generic(&generic));
    }
}

static void add_alias(const struct event_entry *alias, void *context)
{
    struct listing *listing = context;
    char pmu[EVENT_PMU_SIZE], name[EVENT_SPEC_SIZE] = "";

    /* Without its number, a PMU's name means all its boxes. Arm's core PMUs are not boxes. */
    text_copy(pmu, sizeof(pmu), alias->pmu);

    char *number = strrchr(pmu, '_');

    if (number && text_consists_of(number + 1, TEXT_DIGITS) && strncmp(pmu, "armv", 4) != 0)
        *number = '\0';
    text_append(name, sizeof(name), "%s/%s/", pmu, alias->name);
    add_row(listing,
            &(struct event_entry){name, nullptr, pmu, alias->description, listing->attributes});
}

static void add_sysfs_events(struct listing *listing, const struct pmu *pmu)
{
    CLEANUP(globfree) glob_t fields;
    size_t count = directory_glob(pmu->path, "format/*", &fields);

    listing->kind = "sysfs";
    listing->attributes[0] = '\0';
    for (size_t i = 0; i < count; i++)
        text_append(listing->attributes, sizeof(listing->attributes), "%s|",
                    basename(fields.gl_pathv[i]));
    if (pmu->role != PMU_OTHER)
        alias_visit_all(pmu, add_alias, listing);
}

static void add_presets(struct listing *listing)
{
    listing->kind = "preset";
    for (const struct preset *preset = presets; preset->name; preset++) {
        char help[2 * EVENT_SPEC_SIZE];

        snprintf(help, sizeof(help), "%s: %s", preset->help, preset->events);
        add_row(listing, &(struct event_entry){.name = preset->name, .description = help});
    }
}

static void print_words(json_object *row, const char *key)
{
    json_object *words = json_object_object_get(row, key);
    size_t count = json_object_array_length(words);

    if (count)
        printf("    %s:", key);
    for (size_t i = 0; i < count; i++)
        printf(" %s%s", json_object_get_string(json_object_array_get_idx(words, i)),
               i + 1 < count ? "," : "\n");
}

static void print_row(json_object *row)
{
    printf("%s  [%s%s]\n", json_get_text(row, "name"), json_get_text(row, "kind"),
           strcmp(json_get_text(row, "supported"), "false") == 0 ? ", not on this machine" : "");
    if (json_get_text(row, "description")[0])
        printf("    %s\n", json_get_text(row, "description"));
    print_words(row, "aliases");
    print_words(row, "attributes");
}

static void add_all(struct listing *listing, const struct pmu_set *pmus)
{
    struct vendor_table table;
    struct error error;

    add_presets(listing);
    add_generic_events(listing);
    for (size_t i = 0; i < pmus->count; i++)
        add_sysfs_events(listing, &pmus->items[i]);
    listing->kind = "vendor";
    for (int cursor = 0; vendor_next_table(&cursor, &table);)
        vendor_visit_table(&table, add_entry, listing);
    listing->kind = "tracepoint";
    tracepoint_visit(pmus->sysfs, "*:*", add_entry, listing);

    if ((!listing->settings->operand_count || !json_object_array_length(listing->rows)) &&
        tracepoint_check_access(pmus->sysfs, &error) < 0)
        log_message("%s", error.text);
}

int inspect_list(const struct inspect_settings *settings)
{
    CLEANUP(json_object_putp) json_object *rows = json_object_new_array();
    CLEANUP(json_object_putp) json_object *seen = json_object_new_object();
    CLEANUP(pmu_set_destroy) struct pmu_set pmus;
    struct error error;

    if (pmu_set_load(&pmus, settings->sysfs, &error) < 0) {
        log_message("%s", error.text);
        return settings->sysfs ? EXIT_USAGE : EXIT_RUNTIME;
    }
    add_all(&(struct listing){.settings = settings, .rows = rows, .seen = seen}, &pmus);

    if (json_object_array_length(rows) == 0)
        log_message("no event matches; without a pattern, all are listed");
    if (settings->json)
        report_print_json(rows);
    for (size_t i = 0; !settings->json && i < json_object_array_length(rows); i++)
        print_row(json_object_array_get_idx(rows, i));
    return EXIT_SUCCESS;
}
