#include "event/ratio.h"

#include <stdio.h>
#include <string.h>

#include "base/cleanup.h"

#define SHARE 1, true
#define PER_THOUSAND_INSTRUCTIONS "instructions", 1000, false

/* The first rows have the first claim on sharing a group. */
static const struct definition {
    const char *name, *heading, *numerator, *denominator;
    double factor;
    bool share;
    const char *help;
} definitions[] = {
    {"ipc", "IPC", "instructions", "cycles", 1, false, "Instructions per cycle"},
    {"ghz", "GHz", "cycles", "cpu_seconds", 1e-9, false, "Clock rate while running"},
    {"cache_miss_share", "MISS%", "cache_misses", "cache_references", SHARE,
     "Share of cache references that missed"},
    {"branch_miss_share", "BR-MISS%", "branch_misses", "branches", SHARE,
     "Share of branches that were mispredicted"},
    {"l1d_miss_share", "L1D-MISS%", "l1_dcache_load_misses", "l1_dcache_loads", SHARE,
     "Share of level 1 data cache loads that missed"},
    {"l1i_miss_share", "L1I-MISS%", "l1_icache_load_misses", "l1_icache_loads", SHARE,
     "Share of level 1 instruction cache loads that missed"},
    {"llc_miss_share", "LLC-MISS%", "llc_load_misses", "llc_loads", SHARE,
     "Share of last-level cache loads that missed"},
    {"dtlb_miss_share", "DTLB-MISS%", "dtlb_load_misses", "dtlb_loads", SHARE,
     "Share of data TLB loads that missed"},
    {"frontend_stall_share", "FE-STALL%", "stalled_cycles_frontend", "cycles", SHARE,
     "Share of cycles stalled in the front end"},
    {"backend_stall_share", "BE-STALL%", "stalled_cycles_backend", "cycles", SHARE,
     "Share of cycles stalled in the back end"},
    {"cache_mpki", "MPKI", "cache_misses", PER_THOUSAND_INSTRUCTIONS,
     "Cache misses per thousand instructions"},
    {"branch_mpki", "BR-MPKI", "branch_misses", PER_THOUSAND_INSTRUCTIONS,
     "Mispredicted branches per thousand instructions"},
    {"l1d_mpki", "L1D-MPKI", "l1_dcache_load_misses", PER_THOUSAND_INSTRUCTIONS,
     "Level 1 data cache load misses per thousand instructions"},
    {"l1i_mpki", "L1I-MPKI", "l1_icache_load_misses", PER_THOUSAND_INSTRUCTIONS,
     "Level 1 instruction cache misses per thousand instructions"},
    {"llc_mpki", "LLC-MPKI", "llc_load_misses", PER_THOUSAND_INSTRUCTIONS,
     "Last-level cache load misses per thousand instructions"},
    {"dtlb_mpki", "DTLB-MPKI", "dtlb_load_misses", PER_THOUSAND_INSTRUCTIONS,
     "Data TLB load misses per thousand instructions"},
    {"itlb_mpki", "ITLB-MPKI", "itlb_load_misses", PER_THOUSAND_INSTRUCTIONS,
     "Instruction TLB misses per thousand instructions"},
};

/* Both counts must cover the same level. cpu_seconds covers all, so there is no GHz:u. */
static const struct level {
    const char *name_suffix, *heading_suffix;
} levels[] = {{"", ""}, {"_user", ":u"}, {"_kernel", ":k"}};

/* `count` if it is absent. */
static size_t find_count(const char *const *names, size_t count, const char *base,
                         const struct level *level)
{
    size_t length = strlen(base);

    for (size_t i = 0; i < count; i++)
        if (strncmp(names[i], base, length) == 0 &&
            strcmp(names[i] + length, level->name_suffix) == 0)
            return i;
    return count;
}

size_t ratios_find(const char *const *names, size_t count, struct ratio ratios[RATIO_LIMIT])
{
    size_t found = 0;

    for (size_t i = 0; i < ARRAY_SIZE(definitions) * ARRAY_SIZE(levels); i++) {
        const struct definition *definition = &definitions[i / ARRAY_SIZE(levels)];
        const struct level *level = &levels[i % ARRAY_SIZE(levels)];
        struct ratio ratio = {
            .help = definition->help,
            .numerator = find_count(names, count, definition->numerator, level),
            .denominator = find_count(names, count, definition->denominator, level),
            .factor = definition->factor,
            .share = definition->share,
        };

        if (ratio.numerator == count || ratio.denominator == count || found == RATIO_LIMIT)
            continue;
        snprintf(ratio.name, sizeof(ratio.name), "%s%s", definition->name, level->name_suffix);
        snprintf(ratio.heading, sizeof(ratio.heading), "%s%s", definition->heading,
                 level->heading_suffix);
        ratios[found++] = ratio;
    }
    return found;
}
