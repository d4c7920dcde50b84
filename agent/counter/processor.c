#include "counter/processor.h"

#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"

static const struct processor_pmu unknown_pmu = {"", -1, -1, -1, -1};

#ifdef __x86_64__

#include <cpuid.h>

#define LEAF_FEATURES 0x1
#define LEAF_INTEL_PMU 0xa
#define LEAF_HYPERVISOR 0x40000000
#define LEAF_AMD_FEATURES 0x80000001
#define LEAF_AMD_PMU 0x80000022

struct leaf {
    unsigned eax, ebx, ecx, edx;
};

/* Zeroes if the CPU lacks it. */
static struct leaf read_leaf(unsigned number)
{
    struct leaf leaf = {};

    __get_cpuid_count(number, 0, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx);
    return leaf;
}

static int bits(unsigned word, unsigned first, unsigned count)
{
    return (int)(word >> first & ((1U << count) - 1));
}

static bool is_amd(void)
{
    return read_leaf(0).ebx == signature_AMD_ebx;
}

struct processor_pmu processor_describe_pmu(const struct pmu *)
{
    struct leaf intel = read_leaf(LEAF_INTEL_PMU), amd = read_leaf(LEAF_AMD_PMU);
    struct processor_pmu facts = unknown_pmu;
    int version = bits(intel.eax, 0, 8);

    if (is_amd() && bits(amd.eax, 0, 1))
        return (struct processor_pmu){"AMD PerfMonV2", 0, -1, bits(amd.ebx, 0, 4), 48};
    if (is_amd()) {
        bool has_core_extension = bits(read_leaf(LEAF_AMD_FEATURES).ecx, 23, 1);

        return (struct processor_pmu){"AMD PerfMon", 0, -1, has_core_extension ? 6 : 4, 48};
    }
    if (version >= 1) {
        snprintf(facts.version, sizeof(facts.version), "Intel architectural PMU v%d", version);
        facts.programmable_count = bits(intel.eax, 8, 8);
        facts.programmable_width = bits(intel.eax, 16, 8);
    }
    if (version >= 2) {
        facts.fixed_count = bits(intel.edx, 0, 5);
        facts.fixed_width = bits(intel.edx, 5, 8);
    }
    return facts;
}

const char *processor_manual(void)
{
    if (is_amd())
        return "AMD's Processor Programming Reference (PPR) for this family and model, "
               "at https://docs.amd.com";
    if (read_leaf(0).ebx == signature_INTEL_ebx)
        return "Intel's Software Developer's Manual, volume 3B, and "
               "https://perfmon-events.intel.com";
    return nullptr;
}

bool processor_may_be_virtual(void)
{
    return bits(read_leaf(LEAF_FEATURES).ecx, 31, 1);
}

bool processor_find_hypervisor(char *name, size_t size)
{
    struct leaf leaf;

    if (!processor_may_be_virtual())
        return false;
    __cpuid(LEAF_HYPERVISOR, leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
    snprintf(name, size, "%.4s%.4s%.4s", (char *)&leaf.ebx, (char *)&leaf.ecx, (char *)&leaf.edx);
    if (strcmp(name, "KVMKVMKVM") == 0)
        text_copy(name, size, "KVM");
    return true;
}

const char *processor_programmable_event(void)
{
    return "branch-misses";
}

#else

/* The kernel hides the PMU's identification registers, so only the architecture's rules are known:
 * one cycle counter of 64 bits. */
struct processor_pmu processor_describe_pmu(const struct pmu *pmu)
{
    return strncmp(pmu->name, "armv", 4) == 0 ? (struct processor_pmu){"Arm PMUv3", 1, 64, -1, -1}
                                              : unknown_pmu;
}

const char *processor_manual(void)
{
    return "The Arm Architecture Reference Manual (DDI 0487) and this core's Technical Reference "
           "Manual, at https://developer.arm.com/documentation";
}

/* Arm has no instruction that tells. */
bool processor_may_be_virtual(void)
{
    return true;
}

/* No instruction tells, so this goes by what the firmware calls the machine. */
bool processor_find_hypervisor(char *name, size_t size)
{
    if (file_read(name, size, "/sys/hypervisor/type") == 0)
        return true;
    if (file_read(name, size, "/sys/firmware/devicetree/base/compatible") == 0 &&
        strcmp(name, "linux,dummy-virt") == 0) {
        text_copy(name, size, "QEMU or KVM");
        return true;
    }
    return file_read(name, size, "/sys/class/dmi/id/sys_vendor") == 0 &&
           text_is_one_of(name, "QEMU|KVM|VMware, Inc.|Parallels International GmbH.");
}

const char *processor_programmable_event(void)
{
    return "r10"; /* BR_MIS_PRED, by its code since emulators do not offer the generic name */
}

#endif
