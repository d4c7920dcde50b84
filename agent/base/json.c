#include "base/json.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

void json_add_text(json_object *object, const char *key, const char *text)
{
    CLEANUP(freep) char *clean = text ? memory_new(TEXT_CLEAN_SIZE(strlen(text)), 1) : nullptr;

    if (text)
        text_clean(clean, text, strlen(text));
    json_object_object_add(object, key, text ? json_object_new_string(clean) : nullptr);
}

void json_add_number(json_object *object, const char *key, int64_t number)
{
    json_object_object_add(object, key, number < 0 ? nullptr : json_object_new_int64(number));
}

void json_add_digits(json_object *object, const char *key, const char *digits)
{
    json_object_object_add(object, key, json_object_new_double_s(0, digits));
}

void json_add_real(json_object *object, const char *key, const char *format, double value)
{
    char digits[64];

    strfromd(digits, sizeof(digits), format, value);
    json_object_object_add(object, key, json_object_new_double_s(value, digits));
}

void json_add_flag(json_object *object, const char *key, int flag)
{
    json_object_object_add(object, key, flag < 0 ? nullptr : json_object_new_boolean(flag));
}

void json_add_hex(json_object *object, const char *key, uint64_t number)
{
    char text[24];

    snprintf(text, sizeof(text), "0x%" PRIx64, number);
    json_add_text(object, key, text);
}

void json_add_cpus(json_object *object, const char *key, const struct cpu_list *cpus)
{
    json_add_text(object, key,
                  cpu_list_count(cpus) == CPU_LIMIT ? "all" : cpu_list_format(cpus).text);
}

static json_object *add_member(json_object *object, const char *key, json_object *member)
{
    if (!member || json_object_object_add(object, key, member) < 0)
        memory_exhausted();
    return member;
}

json_object *json_add_object(json_object *object, const char *key)
{
    return add_member(object, key, json_object_new_object());
}

json_object *json_add_array(json_object *object, const char *key)
{
    return add_member(object, key, json_object_new_array());
}

json_object *json_add_item(json_object *array)
{
    json_object *item = json_object_new_object();

    if (!item || json_object_array_add(array, item) < 0)
        memory_exhausted();
    return item;
}

const char *json_get_text(json_object *object, const char *key)
{
    return json_object_get_string(json_object_object_get(object, key)) ?: "";
}

void json_print_line(FILE *out, json_object *root)
{
    fprintf(out, "%s\n", json_object_to_json_string_ext(root, JSON_C_TO_STRING_NOSLASHESCAPE));
}
