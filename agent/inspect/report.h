/* A command's result is built once, as JSON, and printed as that or as text. */
#pragma once

#include <json-c/json.h>

#include "base/cleanup.h"
#include "base/cpu_list.h"

DEFINE_CLEANUP(json_object *, json_object_put)

/* These add a member to `object`. What is unknown, a NULL text or a negative number, is null. */
void report_text(json_object *object, const char *key, const char *text);
void report_number(json_object *object, const char *key, int64_t number);
void report_flag(json_object *object, const char *key, int flag);
void report_hex(json_object *object, const char *key, uint64_t number);
void report_cpus(json_object *object, const char *key, const struct cpu_list *cpus);

/* These return the new member, or the new last item, which its parent owns. */
json_object *report_object(json_object *object, const char *key);
json_object *report_array(json_object *object, const char *key);
json_object *report_item(json_object *array);

/* A member as text; empty if it is null or absent. */
const char *report_get(json_object *object, const char *key);

void report_print_json(json_object *root);

/* An indented line for each member that is not null or empty. */
void report_print_outline(json_object *object, int indent);

/* An array of objects as aligned columns. `keys` ends with NULL. */
void report_print_table(json_object *rows, const char *const *keys);
