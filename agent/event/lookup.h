/* From an event's name to its encodings: generic, raw, sysfs, tracepoint or vendor. */
#pragma once

#include "event/alias.h"

struct lookup {
    const struct pmu_set *pmus;
    const char *pmu_pattern; /* the PMUs to look on; NULL for all */
    bool may_be_vendor_name; /* false spares initialising libpfm4 */
    const struct term_list *terms;
    struct event *event; /* receives the encodings, kind, scale and gauge */

    /* Results */
    char canonical[EVENT_NAME_SIZE]; /* of a generic event, whichever alias was used */
    const char *unit;
    char modifiers[8]; /* implied by libpfm4's attributes, such as u=1 */
};

/* Each returns 1 if it found the event or knows why it is lacking, 0 if not, or a negative errno.
 */

/* Generic, raw, sysfs and tracepoint names. */
int lookup_kernel_name(struct lookup *lookup, const char *name, struct error *error);
int lookup_vendor_name(struct lookup *lookup, const char *name, struct error *error);

/* The same config on each PMU; 0 for an event that is all terms. */
int lookup_config(struct lookup *lookup, uint64_t config, struct error *error);

bool lookup_covers(const struct lookup *lookup, const struct pmu *pmu);
