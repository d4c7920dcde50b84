#include "inspect/report.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/text.h"
#include "event/text.h"

constexpr int VALUE_COLUMN = 29;
constexpr int INDENT = 2;

void report_text(json_object *object, const char *key, const char *text)
{
    CLEANUP(freep) char *clean = text ? memory_new(TEXT_CLEAN_SIZE(strlen(text)), 1) : nullptr;

    if (text)
        text_clean(clean, text, strlen(text));
    json_object_object_add(object, key, text ? json_object_new_string(clean) : nullptr);
}

void report_number(json_object *object, const char *key, int64_t number)
{
    json_object_object_add(object, key, number < 0 ? nullptr : json_object_new_int64(number));
}

void report_flag(json_object *object, const char *key, int flag)
{
    json_object_object_add(object, key, flag < 0 ? nullptr : json_object_new_boolean(flag));
}

void report_hex(json_object *object, const char *key, uint64_t number)
{
    char text[24];

    snprintf(text, sizeof(text), "0x%" PRIx64, number);
    report_text(object, key, text);
}

void report_cpus(json_object *object, const char *key, const struct cpu_list *cpus)
{
    report_text(object, key,
                cpu_list_count(cpus) == CPU_LIMIT ? "all" : cpu_list_format(cpus).text);
}

static json_object *add_member(json_object *object, const char *key, json_object *member)
{
    if (!member || json_object_object_add(object, key, member) < 0)
        memory_exhausted();
    return member;
}

json_object *report_object(json_object *object, const char *key)
{
    return add_member(object, key, json_object_new_object());
}

json_object *report_array(json_object *object, const char *key)
{
    return add_member(object, key, json_object_new_array());
}

json_object *report_item(json_object *array)
{
    json_object *item = json_object_new_object();

    if (!item || json_object_array_add(array, item) < 0)
        memory_exhausted();
    return item;
}

const char *report_get(json_object *object, const char *key)
{
    return json_object_get_string(json_object_object_get(object, key)) ?: "";
}

void report_print_json(json_object *root)
{
    puts(json_object_to_json_string_ext(root, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
                                                  JSON_C_TO_STRING_NOSLASHESCAPE));
}

static void print_member(const char *key, json_object *value, int indent)
{
    const char *text = json_object_get_string(value);

    if (json_object_is_type(value, json_type_boolean))
        text = json_object_get_boolean(value) ? "yes" : "no";
    if (!json_object_is_type(value, json_type_object)) {
        printf("%*s%-*s %s\n", indent, "", VALUE_COLUMN - indent, key, text);
    } else if (json_object_object_length(value) > 0) {
        printf("%*s%s:\n", indent, "", key);
        report_print_outline(value, indent + INDENT);
    }
}

void report_print_outline(json_object *object, int indent)
{
    json_object_object_foreach(object, key, value)
    {
        if (json_object_is_type(value, json_type_array)) {
            /* The items are objects, each headed by its name. */
            if (json_object_array_length(value) > 0)
                printf("%*s%s:\n", indent, "", key);
            for (size_t i = 0; i < json_object_array_length(value); i++)
                print_member(report_get(json_object_array_get_idx(value, i), "name"),
                             json_object_array_get_idx(value, i), indent + INDENT);
        } else if (value && strcmp(key, "name") != 0) {
            print_member(key, value, indent);
        }
    }
}

static int column_width(json_object *rows, const char *key)
{
    size_t width = strlen(key);

    for (size_t i = 0; i < json_object_array_length(rows); i++)
        width = MAX(width, strlen(report_get(json_object_array_get_idx(rows, i), key)));
    return (int)width;
}

void report_print_table(json_object *rows, const char *const *keys)
{
    size_t count = 0;

    while (keys[count])
        count++;

    CLEANUP(freep) int *widths = memory_new(count + 1, sizeof(*widths));

    for (size_t i = 0; i < count; i++) {
        widths[i] = keys[i + 1] ? column_width(rows, keys[i]) + 2 : 0;
        for (const char *at = keys[i]; *at; at++)
            putchar(toupper((unsigned char)*at));
        printf("%*s", MAX(widths[i] - (int)strlen(keys[i]), 0), "");
    }
    putchar('\n');
    for (size_t row = 0; row < json_object_array_length(rows); row++) {
        for (size_t i = 0; i < count; i++)
            printf("%-*s", widths[i], report_get(json_object_array_get_idx(rows, row), keys[i]));
        putchar('\n');
    }
}
