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

/* Appends the events of one comma-separated list. */
int spec_list_add(struct spec_list *list, const char *text, struct error *error);
