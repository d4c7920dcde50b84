/* The PMUs that sysfs describes under bus/event_source/devices. */
#pragma once

#include <glob.h>
#include <limits.h>

#include "event/event.h"

enum pmu_role {
    PMU_CORE,
    PMU_UNCORE,
    PMU_FREE_RUNNING,
    PMU_SOFTWARE,
    PMU_TRACEPOINT,
    PMU_OTHER, /* probes, breakpoints and instruction tracing, which are not counters */
};

struct pmu {
    char name[EVENT_PMU_SIZE];
    char *path;
    uint32_t type;
    enum pmu_role role;
    struct cpu_list cpus; /* every bit is set if it names none */
};

struct pmu_set {
    const char *sysfs;
    struct pmu *items; /* in natural order: uncore_imc_2 before uncore_imc_10 */
    size_t count;
    size_t core_count; /* above one on a hybrid CPU */
};

/* `sysfs` is NULL for /sys, and is borrowed. */
int pmu_set_load(struct pmu_set *set, const char *sysfs, struct error *error);
void pmu_set_destroy(struct pmu_set *set);

/* NULL if sysfs has none of that exact name. */
const struct pmu *pmu_set_find(const struct pmu_set *set, const char *name);

/* Whether a name or wildcard means this PMU. As in perf, "uncore_" and the number of the box may
 * be left out. */
bool pmu_matches(const struct pmu *pmu, const char *pattern);

/* Lists the paths that match `pattern` under `directory`, for globfree. Returns how many. */
size_t directory_glob(const char *directory, const char *pattern, glob_t *paths);

/* Finds a file in the PMU's "format" or "events" directory, in any letter case. */
bool pmu_find_file(const struct pmu *pmu, const char *directory, const char *name,
                   char path[PATH_MAX]);
