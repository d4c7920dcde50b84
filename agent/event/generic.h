/* The events that the kernel names alike on every machine: hardware, cache and software. */
#pragma once

#include "event/event.h"

struct generic_event {
    char name[40];       /* the one that all its aliases share */
    const char *aliases; /* "a|b", or empty */
    uint32_t type;
    uint64_t config;
    char help[96];
};

/* By any alias, in any letter case. */
bool generic_find(const char *name, struct generic_event *found);

/* Steps through them all; `*cursor` starts at 0. */
bool generic_next(size_t *cursor, struct generic_event *next);

/* Reads the code of "r20d1" or "r0x20d1". */
bool generic_parse_raw(const char *text, uint64_t *code);
