#include "json.h"

#include <string.h>

#include "check.h"
#include "sandbox.h"

static void release(void *object)
{
    json_object_put(object);
}

json_object *json_parse(const char *text)
{
    json_tokener *tokener = json_tokener_new();

    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);

    json_object *root = json_tokener_parse_ex(tokener, text, (int)strlen(text) + 1);
    const char *fault = json_tokener_error_desc(json_tokener_get_error(tokener));

    json_tokener_free(tokener);
    check(root, "not JSON (%s): %s", fault, text);
    defer(release, root);
    return root;
}

json_object *json_at(json_object *root, const char *path, json_type type)
{
    json_object *value = nullptr;

    json_pointer_get(root, path, &value);
    check(json_object_is_type(value, type) ||
              (type == json_type_double && json_object_is_type(value, json_type_int)),
          "no %s at %s in %s", json_type_to_name(type), path, json_object_to_json_string(root));
    return value;
}

double json_number(json_object *root, const char *path)
{
    return json_object_get_double(json_at(root, path, json_type_double));
}

const char *json_text(json_object *root, const char *path)
{
    return json_object_get_string(json_at(root, path, json_type_string));
}

json_object *json_find(json_object *array, const char *key, const char *value)
{
    json_object *found = nullptr;

    for (size_t i = 0; i < json_object_array_length(array); i++) {
        json_object *item = json_object_array_get_idx(array, i);
        const char *text = json_object_get_string(json_object_object_get(item, key));

        if (text && strcmp(text, value) == 0) {
            check(!found, "two items have %s %s", key, value);
            found = item;
        }
    }
    return found;
}
