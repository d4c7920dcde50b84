/* The outer grammar: lists, groups and presets, cut into one spec for each event. */
#pragma once

#include "event/event.h"

constexpr int SPEC_MODIFIERS_SIZE = 32;

struct event_spec {
    char text[EVENT_SPEC_SIZE];
    char inherited_modifiers[SPEC_MODIFIERS_SIZE]; /* from its group or preset */
    uint32_t group;
    bool braced;
    bool optional;
};

struct spec_list {
    struct event_spec items[EVENT_LIST_LIMIT];
    size_t count;
    const char *sysfs; /* for tracepoint wildcards */
};

/* Reads `count` comma-separated lists. The result is too large for a small thread's stack, so it is
 * allocated, and the caller frees it even if this fails. */
int spec_list_parse(struct spec_list **list, const char *const *texts, size_t count,
                    const char *sysfs, struct error *error);
