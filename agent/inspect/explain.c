/* pmuctl explain: what a list of events would ask of the kernel. */
#include "base/log.h"
#include "base/text.h"
#include "event/event.h"
#include "inspect/inspect.h"
#include "inspect/report.h"

static const char *const kind_names[] = {
    [EVENT_HARDWARE] = "hardware",
    [EVENT_SOFTWARE] = "software",
    [EVENT_CLOCK] = "clock",
    [EVENT_TRACEPOINT] = "tracepoint",
    [EVENT_FREE_RUNNING] = "free-running",
    [EVENT_UNCORE] = "uncore",
};

/* The table has no room for a column each, so it names the ones that are set. */
static void add_summary(json_object *row, const struct event *event)
{
    char summary[256] = "";

    json_object_object_foreach(row, key, value)
    {
        if (json_object_is_type(value, json_type_boolean) && json_object_get_boolean(value))
            text_append(summary, sizeof(summary), " %s", key);
    }
    if (event->precise_ip)
        text_append(summary, sizeof(summary), " precise_ip=%u", event->precise_ip);
    if (event->scale != 1)
        text_append(summary, sizeof(summary), " scale=%g", event->scale);
    json_add_text(row, "attributes", summary[0] ? summary + 1 : "-");
}

static void describe(json_object *row, const struct event *event,
                     const struct event_encoding *encoding)
{
    struct perf_event_attr attr;

    event_fill_attr(event, encoding, &attr);
    json_add_text(row, "name", event->name);
    json_add_text(row, "spec", event->spec);
    json_add_text(row, "kind", kind_names[event->kind]);
    json_add_text(row, "pmu", encoding->pmu);
    json_add_number(row, "type", attr.type);
    json_add_hex(row, "config", attr.config);
    json_add_hex(row, "config1", attr.config1);
    json_add_hex(row, "config2", attr.config2);
    json_add_flag(row, "exclude_user", attr.exclude_user);
    json_add_flag(row, "exclude_kernel", attr.exclude_kernel);
    json_add_flag(row, "exclude_hv", attr.exclude_hv);
    json_add_flag(row, "exclude_host", attr.exclude_host);
    json_add_flag(row, "exclude_guest", attr.exclude_guest);
    json_add_flag(row, "exclude_idle", attr.exclude_idle);
    json_add_number(row, "precise_ip", (int64_t)attr.precise_ip);
    json_add_number(row, "group", event->group);
    json_add_flag(row, "group_fixed", event->group_fixed);
    json_add_cpus(row, "cpus", &encoding->cpus);
    json_object_object_add(row, "scale", json_object_new_double(event->scale));
    json_add_flag(row, "gauge", event->gauge);
}

/* Says what is left out. Returns false if the user asked for any of it. */
static bool report_omissions(const struct event_list *list, bool skip_unsupported)
{
    bool complete = true;

    if (list->built_in_count)
        log_message("built-in counts need no event, and are not shown");
    for (size_t i = 0; i < list->count; i++) {
        const struct event *event = &list->items[i];
        bool needed = !event->optional && !skip_unsupported;

        if (event->encoding_count)
            continue;
        log_message("%s '%s': %s", needed ? "event" : "leaving out", event->spec, event->lacking);
        complete = complete && !needed;
    }
    return complete;
}

static int compare_positions(const void *left, const void *right)
{
    return (int)((const struct event *)left)->position -
           (int)((const struct event *)right)->position;
}

int inspect_explain(const struct inspect_settings *settings)
{
    static const char *const columns[] = {"name",    "pmu",   "type", "config",     "config1",
                                          "config2", "group", "cpus", "attributes", nullptr};
    CLEANUP(json_object_putp) json_object *rows = json_object_new_array();
    CLEANUP(event_list_destroy) struct event_list list;
    struct error error;

    if (event_list_parse(&list, settings->operands, settings->operand_count, settings->sysfs,
                         &error) < 0) {
        log_message("%s", error.text);
        return EXIT_USAGE;
    }
    if (!report_omissions(&list, settings->skip_unsupported))
        return EXIT_USAGE;

    qsort(list.items, list.count, sizeof(*list.items), compare_positions);
    for (const struct event *event = list.items; event < list.items + list.count; event++) {
        for (size_t i = 0; i < event->encoding_count; i++) {
            json_object *row = json_add_item(rows);

            describe(row, event, &event->encodings[i]);
            if (!settings->json)
                add_summary(row, event);
        }
    }
    if (settings->json)
        report_print_json(rows);
    else
        report_print_table(rows, columns);
    return EXIT_SUCCESS;
}
