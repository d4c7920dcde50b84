/* Tracepoints, named SUBSYSTEM:EVENT, from tracefs. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "event/entry.h"

/* Whether `name` has the form of one, wildcards allowed. */
bool tracepoint_is_well_formed(const char *name);

/* Fails with the remedy if tracefs is not mounted under `sysfs`, or not readable. */
int tracepoint_check_access(const char *sysfs, struct error *error);

bool tracepoint_find(const char *sysfs, const char *name, uint64_t *id);

/* Visits those that match a well-formed pattern. */
void tracepoint_visit(const char *sysfs, const char *pattern, event_visitor *visit, void *context);
