/* Building JSON with json-c. */
#pragma once

#include <json-c/json.h>

#include "base/cleanup.h"
#include "base/cpu_list.h"

DEFINE_CLEANUP(json_object *, json_object_put)

/* These add a member to `object`. What is unknown, a NULL text or a negative number, is null. */
void json_add_text(json_object *object, const char *key, const char *text);
void json_add_number(json_object *object, const char *key, int64_t number);
void json_add_real(json_object *object, const char *key, const char *format, double value);
/* A number that is already text, since a double could not hold it. */
void json_add_digits(json_object *object, const char *key, const char *digits);
void json_add_flag(json_object *object, const char *key, int flag);
void json_add_hex(json_object *object, const char *key, uint64_t number);
void json_add_cpus(json_object *object, const char *key, const struct cpu_list *cpus);

/* These return the new member, or the new last item, which its parent owns. */
json_object *json_add_object(json_object *object, const char *key);
json_object *json_add_array(json_object *object, const char *key);
json_object *json_add_item(json_object *array);

/* A member as text; empty if it is null or absent. */
const char *json_get_text(json_object *object, const char *key);

void json_print_line(FILE *out, json_object *root);
