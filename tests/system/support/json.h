/* Reading the programs' --json output. What is missing or of another type fails the test. */
#pragma once

#include <json-c/json.h>

/* Parses strictly, UTF-8 included. */
json_object *json_parse(const char *text);

/* `path` is a JSON pointer: /counts/cycles. */
json_object *json_at(json_object *root, const char *path, json_type type);
double json_number(json_object *root, const char *path);
const char *json_text(json_object *root, const char *path);

/* The item of `array` whose `key` prints as `value`, or NULL. There must not be two. */
json_object *json_find(json_object *array, const char *key, const char *value);
