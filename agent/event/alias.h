/* The events that a PMU names in its sysfs events directory. */
#pragma once

#include "event/entry.h"
#include "event/term.h"

struct alias {
    char terms[EVENT_SPEC_SIZE];
    double scale;     /* from a count to `unit` */
    const char *unit; /* a base unit, or NULL */
    bool snapshot;
};

/* In any letter case. Returns 1 if the PMU has it, 0 if not, or a negative errno. */
int alias_find(const struct pmu *pmu, const char *name, struct alias *alias, struct error *error);

/* `given` are the user's terms, which must supply each value that the alias leaves as '?'. */
int alias_encode(const struct alias *alias, const struct term_list *given, const struct pmu *pmu,
                 struct event_encoding *encoding, struct error *error);

void alias_visit_all(const struct pmu *pmu, event_visitor *visit, void *context);
