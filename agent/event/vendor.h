/* The vendors' event names, from libpfm4. The library is initialised by the first call. */
#pragma once

#include "event/entry.h"
#include "event/event.h"

/* libpfm4's tables for this machine. A core has one or two, and so has each uncore box. */
struct vendor_table {
    const char *name;
    bool uncore;
    bool architectural; /* the same on every kind of core */
    int first_event;
};

/* Steps through them; `*cursor` starts at 0. */
bool vendor_next_table(int *cursor, struct vendor_table *table);

/* Takes perf's spelling (a.b) or libpfm4's (table::A:B:c=1). Returns 1, 0 if the table lacks the
 * event or its unit mask, or a negative errno. */
int vendor_encode(const struct vendor_table *table, const char *name, struct perf_event_attr *attr,
                  struct error *error);

/* A name without its table and attributes: "skl::A:B:c=1" gives "A:B". */
void vendor_strip_name(const char *name, char stripped[EVENT_SPEC_SIZE]);

/* Visits a table's events, one entry for each unit mask. */
void vendor_visit_table(const struct vendor_table *table, event_visitor *visit, void *context);

/* Visits the event in `name` and its unit masks, in every table for any CPU of this architecture.
 */
void vendor_visit_namesakes(const char *name, event_visitor *visit, void *context);
