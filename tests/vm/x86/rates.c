/* The CPU that the model stands for: what it says of itself, and how often each event happens. */
#include <asm/cpu_device_id.h>
#include <linux/init.h>
#include <linux/smp.h>

#include "model.h"

enum {
    UNLISTED_RATE = 7,
    PROGRAM_RATE = 50000 * RATE_UNIT,
    LEAF_INTEL_PMU = 0xa,
};

#define LEAF_AMD_PMU 0x80000022

/* A thread picks its row with arch_prctl(ARCH_SET_GS, row). The kernel has the first. */
static const struct row {
    u32 cycles, cache_misses, branch_misses;
    u32 shares[METRICS]; /* of the slots; they add up to RATE_UNIT */
} rows[] = {
    {1000, 1, 1, {400, 100, 200, 300}},
    {4000, 40, 1, {100, 20, 80, 800}},
    {2000, 1, 30, {200, 500, 200, 100}},
    {500, 0, 0, {800, 0, 100, 100}},
};

static bool is_amd(void)
{
    return boot_cpu_data.x86_vendor == X86_VENDOR_AMD;
}

static bool is_skylake(void)
{
    return boot_cpu_data.x86_vfm == INTEL_SKYLAKE_X;
}

static bool is_hybrid(void)
{
    return boot_cpu_data.x86_vfm == INTEL_ALDERLAKE;
}

static u32 slots_per_cycle(void)
{
    if (is_amd())
        return boot_cpu_data.x86 == 26 ? 8 : 6;
    if (is_skylake())
        return 4;
    return boot_cpu_data.x86_vfm == INTEL_ICELAKE_X || (is_hybrid() && smp_processor_id()) ? 5 : 6;
}

static const struct row *row_in(enum model_place place, u32 row)
{
    return &rows[place == MODEL_USER ? row % ARRAY_SIZE(rows) : 0];
}

u32 model_metric_share(int metric, enum model_place place, u32 row)
{
    return row_in(place, row)->shares[metric];
}

/* A case is the unit mask, then the event. */
u32 model_event_rate(u64 select, enum model_place place, u32 row)
{
    const struct row *rates = row_in(place, row);
    u32 slots = slots_per_cycle() * rates->cycles;
    u32 retiring = slots * rates->shares[0] / RATE_UNIT;
    u32 wasted = slots * rates->shares[1] / RATE_UNIT;

    switch (model_filters(select) ? 0 : select & 0xffff) {
    case 0x00c0:
        return RATE_UNIT;
    case 0x003c:
    case 0x0076:
        return rates->cycles;
    case 0x412e:
    case 0x0964:
        return rates->cache_misses;
    case 0x4f2e:
    case 0xff60:
        return 4 * rates->cache_misses;
    case 0x00c3:
    case 0x00c5:
        return rates->branch_misses;
    case 0x00c4:
        return RATE_UNIT / 5;
    case 0x00c2:
        return is_amd() ? RATE_UNIT / 5 : retiring;
    case 0x01a4:
        return slots;
    case 0x02c2:
    case 0x00c1:
        return retiring;
    case 0x0073:
        return wasted;
    case 0x010e:
    case 0x07aa:
        return retiring + wasted;
    case 0x019c:
    case 0x0071:
    case 0x01a0:
        return slots * rates->shares[2] / RATE_UNIT;
    case 0x02a4:
    case 0x0074:
    case 0x1ea0:
        return slots * rates->shares[3] / RATE_UNIT;
    /* No real CPU has these two. They overflow only inside a BPF program. */
    case 0x01fe:
        return place == MODEL_SWITCH_PROGRAM ? PROGRAM_RATE : 0;
    case 0x02fe:
        return place == MODEL_REQUESTED_PROGRAM ? PROGRAM_RATE : 0;
    case 0x0000:
    case 0x010d:
    case 0x100d:
    case 0x10ad:
    case 0x60a0:
        return 0;
    default:
        return UNLISTED_RATE;
    }
}

u32 model_fixed_rate(int fixed_counter, enum model_place place, u32 row)
{
    /* Instructions, cycles, reference cycles (one for each instruction) and slots. */
    static const u16 same_as[FIXED_COUNTERS] = {0x00c0, 0x003c, 0x00c0, 0x01a4};

    return model_event_rate(same_as[fixed_counter], place, row);
}

u64 model_capabilities(void)
{
    const u64 full_width_writes = BIT(13), perf_metrics = BIT(15);

    return full_width_writes | (is_skylake() ? 0 : perf_metrics);
}

void model_cpuid(u32 leaf, u32 *eax, u32 *ebx, u32 *ecx, u32 *edx)
{
    u32 version = is_skylake() ? 4 : 5, general = is_skylake() ? 4 : is_hybrid() ? 6 : 8;
    u32 fixed = is_skylake() || is_hybrid() ? 3 : 4, bits = 48, architectural_events = 8;

    *eax = *ebx = *ecx = *edx = 0;
    if (leaf == LEAF_AMD_PMU)
        *ebx = 6;
    if (leaf == LEAF_INTEL_PMU) {
        *eax = version | general << 8 | bits << 16 | architectural_events << 24;
        *ecx = BIT(fixed) - 1;
        *edx = fixed | bits << 5;
    }
}

void __init model_announce_features(void)
{
    if (is_amd()) {
        setup_force_cpu_cap(X86_FEATURE_PERFCTR_CORE);
        setup_force_cpu_cap(X86_FEATURE_PERFMON_V2);
        return;
    }
    setup_force_cpu_cap(X86_FEATURE_ARCH_PERFMON);
    setup_force_cpu_cap(X86_FEATURE_PDCM);
    if (is_hybrid())
        setup_force_cpu_cap(X86_FEATURE_HYBRID_CPU);
}
