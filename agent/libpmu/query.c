/* What the library and the machine are. */
#include <errno.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "counter/probe.h"
#include "libpmu/failure.h"
#include "pmu/pmu.h"

const char *pmu_version(void)
{
    return PMU_VERSION;
}

static void describe(struct pmu_layout *layout, const struct pmu *pmu)
{
    struct core_probe probe = probe_core(pmu, true);

    *layout = (struct pmu_layout){
        .programmable_count = probe.facts.programmable_count,
        .programmable_width = probe.facts.programmable_width,
        .fixed_count = probe.facts.fixed_count,
        .fixed_width = probe.facts.fixed_width,
        .free_count = probe.free_count,
        .interrupts = probe.interrupts,
    };
    text_copy(layout->name, sizeof(layout->name), pmu->name);
    text_copy(layout->version, sizeof(layout->version), probe.facts.version);
}

int pmu_query(struct pmu_layout *layouts, size_t size)
{
    if (size && !layouts)
        return failure_null(layouts);

    CLEANUP(pmu_set_destroy) struct pmu_set pmus;
    struct error error;
    int result = failure_keep(pmu_set_load(&pmus, nullptr, &error), &error);

    if (result < 0)
        return result;
    for (size_t i = 0, filled = 0; i < pmus.count && filled < size; i++)
        if (pmus.items[i].role == PMU_CORE)
            describe(&layouts[filled++], &pmus.items[i]);
    return (int)pmus.core_count;
}
