/* The letters after an event: cycles:u, cpu/event=0x3c/kp. */
#pragma once

#include "event/event.h"

#define MODIFIER_LETTERS "ukhGHIpPSWbDe"

/* Moves each trailing ":LETTERS" made of `letters` from `name` to `modifiers`. */
void modifiers_detach(char *name, const char *letters, char modifiers[EVENT_SPEC_SIZE]);

int modifiers_apply(struct event *event, const char *letters, struct error *error);

/* The kernel takes most modifiers for any event, and ignores those that do not apply. These two
 * refuse them. An event that is `sampled` matters only for where it overflows. */
int modifiers_check(const struct event *event, bool sampled, struct error *error);
/* Only u and k. */
int modifiers_check_modes(const struct event *event, bool sampled, struct error *error);
