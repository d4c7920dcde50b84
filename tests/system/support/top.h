/* A pmu-top that counts alone and prints frames of JSON. */
#pragma once

#include "command.h"
#include "json.h"

/* Returns once it is counting. */
struct command *top_start_with(const char *const *options);
#define top_start(...) top_start_with(WORDS(__VA_ARGS__))

/* Waits for a frame that holds all that happened before the call, then ends pmu-top. Returns the
 * array of all its frames. */
json_object *top_finish(struct command *top);

/* The array of the rows, at most one in each frame, whose `label` prints as `value`. Fails the
 * test if there is none. */
json_object *top_rows(json_object *frames, const char *label, const char *value);
double top_sum(json_object *rows, const char *count);
