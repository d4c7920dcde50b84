#include "inspect/report.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"

constexpr int VALUE_COLUMN = 29;
constexpr int INDENT = 2;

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
                print_member(json_get_text(json_object_array_get_idx(value, i), "name"),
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
        width = MAX(width, strlen(json_get_text(json_object_array_get_idx(rows, i), key)));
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
            printf("%-*s", widths[i], json_get_text(json_object_array_get_idx(rows, row), keys[i]));
        putchar('\n');
    }
}
