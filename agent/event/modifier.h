/* The letters after an event: cycles:u, cpu/event=0x3c/kp. */
#pragma once

#include "event/event.h"

#define MODIFIER_LETTERS "ukhGHIpPSWbDe"

/* Whether `text` is empty, or nothing but modifier letters and colons. */
bool modifiers_are_valid(const char *text);

int modifiers_apply(struct event *event, const char *letters, struct error *error);
