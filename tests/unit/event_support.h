/* For the tests of events and of pmuctl. A machine is the name of a tree in tests/fixtures. */
#pragma once

#include <json-c/json.h>

#include "event/event.h"
#include "support.h"

/* What these return lasts until the next call of the same function. */

const char *fixture_path(const char *machine);

/* Fails the test on an error. */
const struct event_list *parse_events(const char *machine, const char *text);
const struct event *parse_event(const char *machine, const char *text);

/* The error; fails the test if there is none. */
const char *parse_refusal(const char *machine, const char *text);

/* "name@group" for each event, with "!" after a fixed group's. */
const char *parse_layout(const char *machine, const char *text);

/* Runs a shell command, with the built programs first in PATH, and returns its stdout. */
const char *shell_output(int expected_status, const char *command_format, ...)
    __attribute__((format(printf, 2, 3)));
json_object *output_as_json(const char *output);

/* The value at a JSON pointer, as text. Fails the test if there is none. */
const char *pointer_text(json_object *root, const char *pointer);

void assert_contains(const char *text, const char *part);
