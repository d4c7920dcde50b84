#include "event/preset.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"

const struct preset presets[] = {
    {"@default", "cycles,instructions,cache-misses", "IPC, clock rate and cache misses"},
    {"@cache",
     "instructions,cache-references,cache-misses,L1-dcache-loads,L1-dcache-load-misses,"
     "LLC-loads,LLC-load-misses",
     "Misses in the first and the last cache level"},
    {"@branch", "instructions,branches,branch-misses", "Mispredicted branches"},
    {"@tlb", "instructions,dTLB-loads,dTLB-load-misses,iTLB-load-misses",
     "Misses in address translation"},
    {"@stalls", "cycles,instructions,stalled-cycles-frontend,stalled-cycles-backend",
     "Cycles lost in the front end and the back end"},
    {"@power", "power/energy-pkg/,power/energy-cores/,power/energy-ram/",
     "Energy used by each socket, its cores and its memory"},
    {},
};

int preset_find(const char *name, const struct preset **found, struct error *error)
{
    char known[128] = "";

    for (*found = presets; (*found)->name; ++*found) {
        if (strcasecmp((*found)->name, name) == 0)
            return 0;
        text_append(known, sizeof(known), "%s%s", known[0] ? ", " : "", (*found)->name);
    }
    return error_set(error, EINVAL, "unknown preset '%s'; there are %s", name, known);
}
