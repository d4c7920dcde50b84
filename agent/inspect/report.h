/* A command's result is built once, as JSON, and printed as that or as text. */
#pragma once

#include "base/json.h"

void report_print_json(json_object *root);

/* An indented line for each member that is not null or empty. */
void report_print_outline(json_object *object, int indent);

/* An array of objects as aligned columns. `keys` ends with NULL. */
void report_print_table(json_object *rows, const char *const *keys);
