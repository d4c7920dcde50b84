/* The terms between an event's slashes, and the bit fields that sysfs gives them. */
#pragma once

#include "event/pmu.h"

constexpr int TERM_LIMIT = 32;

struct term {
    const char *name;
    const char *value; /* NULL for a bare word */
};

struct term_list {
    struct term items[TERM_LIMIT];
    size_t count;
};

/* Cuts `text` up in place; the list points into it. */
int terms_parse(struct term_list *terms, char *text, struct error *error);

const struct term *terms_find(const struct term_list *terms, const char *name);
void terms_remove(struct term_list *terms, const struct term *term);

/* Whether the PMU has a field of that name. config, config1 and config2 always exist. */
bool term_is_field(const struct pmu *pmu, const char *name);

/* Writes the terms into their fields, over what was there. */
int terms_encode(const struct term_list *terms, const struct pmu *pmu,
                 struct event_encoding *encoding, struct error *error);
