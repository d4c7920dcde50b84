/* Named lists of events. Each member is left out where the machine lacks it. */
#pragma once

#include "base/error.h"

struct preset {
    const char *name; /* with its '@' */
    const char *events;
    const char *help;
};

extern const struct preset presets[]; /* ends with a zeroed entry */

int preset_find(const char *name, const struct preset **found, struct error *error);
