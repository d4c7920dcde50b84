/* `pmuctl explain` agrees with the attributes that `perf stat -vv` prints, when both read the same
 * sysfs tree. For vendor names perf has tables of its own, independent of libpfm4's. */
#include <inttypes.h>

#include "event_support.h"

#define ATTR_START "perf_event_attr:\n"

constexpr int FIELD_COUNT = 11;

static const struct {
    const char *key, *perf_label;
} fields[FIELD_COUNT] = {
    {"/type", "  type "},
    {"/config", "  config "},
    {"/config1", "config1 }"},
    {"/config2", "config2 }"},
    {"/exclude_user", "  exclude_user "},
    {"/exclude_kernel", "  exclude_kernel "},
    {"/exclude_hv", "  exclude_hv "},
    {"/exclude_host", "  exclude_host "},
    {"/exclude_idle", "  exclude_idle "},
    {"/precise_ip", "  precise_ip "},
    {"/exclude_guest", "  exclude_guest "},
};

/* perf's first attempt; it drops attributes from later ones. It prints no field that is zero. */
static void ask_perf(const char *environment, const char *sysfs, const char *event,
                     uint64_t values[FIELD_COUNT])
{
    const char *output = shell_output(
        0, "%s SYSFS_PATH='%s' perf stat -vv -e \"%s\" true 2>&1 || :", environment, sysfs, event);

    assert_contains(output, ATTR_START);

    const char *start = strstr(output, ATTR_START), *end = strstr(start, "\n---");

    for (size_t i = 0; i < FIELD_COUNT; i++) {
        const char *label = strstr(start, fields[i].perf_label);

        values[i] =
            label && label < end ? strtoull(label + strlen(fields[i].perf_label), nullptr, 0) : 0;
    }
}

/* The first field that differs, or NULL. */
static const char *find_difference(json_object *row, const uint64_t values[FIELD_COUNT],
                                   size_t field_count)
{
    for (size_t i = 0; i < field_count; i++) {
        const char *text = pointer_text(row, fields[i].key);

        if ((strcmp(text, "true") == 0 ? 1 : strtoull(text, nullptr, 0)) != values[i])
            return fields[i].key;
    }
    return nullptr;
}

/* `events` are separated by spaces. Where one has several PMUs, perf's first must be among ours. */
static void compare(const char *machine, const char *environment, const char *events)
{
    CLEANUP(freep) char *copy = strdup(events);
    size_t count = 0;

    for (char *rest = copy; rest; count++) {
        const char *event = strsep(&rest, " "), *sysfs = fixture_path(machine),
                   *difference = "rows";
        /* Unless told otherwise perf leaves guests out, and we count them. */
        size_t field_count =
            strstr(event, ":G") || strstr(event, ":H") ? FIELD_COUNT : FIELD_COUNT - 1;
        uint64_t values[FIELD_COUNT];

        ask_perf(environment, sysfs, event, values);

        json_object *rows = output_as_json(shell_output(
            0, "%s pmuctl explain --json --sysfs '%s' \"%s\"", environment, sysfs, event));

        for (size_t i = 0; difference && i < json_object_array_length(rows); i++)
            difference = find_difference(json_object_array_get_idx(rows, i), values, field_count);
        if (difference)
            fail_msg("%s differs in %s: perf has type %" PRIu64 " and config %#" PRIx64
                     ", we have %s",
                     event, difference, values[0], values[1], json_object_get_string(rows));
    }
    print_message("%zu events agree on %s\n", count, machine);
}

static void generic_and_software_events(void **)
{
    compare("intel-server", "",
            "cycles cpu-cycles instructions cache-references cache-misses branches "
            "branch-instructions branch-misses bus-cycles ref-cycles stalled-cycles-frontend "
            "idle-cycles-frontend stalled-cycles-backend idle-cycles-backend cpu-clock task-clock "
            "faults:u cs:k cpu-migrations migrations minor-faults major-faults alignment-faults "
            "emulation-faults dummy bpf-output cgroup-switches");
}

static void cache_events(void **)
{
    compare("intel-server", "",
            "L1-dcache-loads L1-dcache-load-misses L1-dcache-stores L1-dcache-prefetch-misses "
            "L1-icache-load-misses L1-icache-prefetches LLC-loads LLC-store-misses dTLB-loads "
            "dTLB-store-misses iTLB-load-misses branch-loads branch-load-misses node-stores "
            "node-prefetch-misses l1d-read-miss l1-i-refs L1-data-write-access L2-misses "
            "Data-TLB-speculative-read Instruction-TLB-miss bpu-ops btb LLC-misses-store");
}

static void modifiers_and_groups(void **)
{
    compare("intel-server", "",
            "cycles:u cycles:k cycles:kh cycles:uk cycles:ukh cycles:p cycles:upp cycles:ppp "
            "cycles:G cycles:H cycles:GH cycles:Hu cycles:S r1a:k LLC-load-misses:u {cycles}:k "
            "{cycles:u}:k {cycles:p}:pu cycles/name=x/u instructions/period=1000/");
}

static void intel_server(void **)
{
    compare(
        "intel-server", "",
        "r20d1 r0 r1000000c0 cpu/r1a/ cpu/r0x1a/ cpu/event=0xd1,umask=0x20/ cpu/event=010/ "
        "cpu/event=0xd1,umask=0x20,cmask=2,inv,name=l3_miss/ cpu/event=60,edge=1,any,pc=0/k "
        "cpu/event=0x3c,in_tx,in_tx_cp/ cpu/event=0xcd,umask=1,ldlat=30/pp cpu/mem-loads/ "
        "cpu/event=0xb7,umask=1,offcore_rsp=0x3fffc00491/ cpu/event=0xc6,umask=1,frontend=0x11/ "
        "cpu/config=0x1234,config1=5,config2=0x6/ cpu/instructions/ cpu/cpu-cycles,cmask=1/ "
        "mem-stores topdown-total-slots msr/tsc/ msr/aperf/ software/config=5/ "
        "power/energy-pkg/ power/energy-ram/ uncore_imc_1/cas_count_read/ imc/cas_count_read/ "
        "uncore_imc/cas_count_read/ uncore_upi_0/event=2,umask=0xfedcba9/");
}

static void intel_hybrid(void **)
{
    compare("intel-hybrid", "",
            "cycles branch-misses:u LLC-load-misses r1a cpu_core/cycles/ cpu_atom/cycles/ "
            "cpu_atom/LLC-loads/ cpu_core/r1a/ cpu_atom/r1a/ cpu_core/mem-loads/ "
            "cpu_atom/mem-loads/ cpu_atom/event=0xc4,cmask=1/");
}

static void amd_zen(void **)
{
    compare("amd-zen", "",
            "cpu/event=0x1c0/ cpu/event=0xfff,umask=0xff/ cpu/event=0x28f,umask=7,cmask=1,inv/ "
            "cpu/cache-misses/ amd_l3/event=4,umask=0xff,enallslices,enallcores,threadmask=3/ "
            "amd_df/event=0x31c7,umask=0x38/");
}

static void arm_neoverse(void **)
{
    compare("arm-neoverse", "",
            "instructions r08 inst_retired cpu_cycles l1d_cache_refill:u armv8_pmuv3_0/sample_pop/ "
            "armv8_pmuv3_0/event=0x11,long/ arm_cmn_0/hnf_cache_miss,bynodeid,nodeid=0x28/ "
            "arm_cmn/watchpoint_up,wp_dev_sel=1,wp_val=0x10,wp_mask=0xff00/");
}

static void intel_vendor_names(void **)
{
#ifndef __x86_64__
    skip(); /* both programs hold only their own architecture's tables */
#endif
    compare("intel-server", "PERF_CPUID=GenuineIntel-6-55-4 LIBPFM_FORCE_PMU=skx",
            "mem_load_retired.l3_miss MEM_LOAD_RETIRED.L1_HIT:u inst_retired.any_p "
            "cpu_clk_unhalted.thread_p br_misp_retired.all_branches l1d.replacement "
            "cycle_activity.stalls_l3_miss uops_issued.stall_cycles machine_clears.count "
            "idq.ms_uops frontend_retired.dsb_miss dtlb_load_misses.walk_completed:k "
            "inst_retired.any cpu_clk_unhalted.thread:u cpu_clk_unhalted.ref_tsc "
            "cpu/l2_rqsts.miss,cmask=2/ uops_issued.any/cmask=1/u");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(generic_and_software_events),
        cmocka_unit_test(cache_events),
        cmocka_unit_test(modifiers_and_groups),
        cmocka_unit_test(intel_server),
        cmocka_unit_test(intel_hybrid),
        cmocka_unit_test(amd_zen),
        cmocka_unit_test(arm_neoverse),
        cmocka_unit_test(intel_vendor_names),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
