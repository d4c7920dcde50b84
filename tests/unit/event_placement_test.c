/* Which PMUs and CPUs an event goes to, and in what unit. pmuctl_perf_test.c checks the codes. */
#include "event_support.h"

static void assert_on(const struct event *event, uint32_t cpu, const char *pmu, uint32_t type,
                      uint64_t config)
{
    const struct event_encoding *encoding = event_encoding_on(event, cpu);

    assert_non_null(encoding);
    assert_string_equal(encoding->pmu, pmu);
    assert_int_equal(encoding->type, type);
    assert_int_equal(encoding->config, config);
}

static void each_intel_core_type_gets_its_own_encoding(void **)
{
    const struct event *event = parse_event("intel-hybrid", "instructions");

    assert_on(event, 15, "cpu_core", PERF_TYPE_HARDWARE, 0x400000001);
    assert_on(event, 16, "cpu_atom", PERF_TYPE_HARDWARE, 0x6400000001);
    assert_null(event_encoding_on(event, 24));

    event = parse_event("intel-hybrid", "mem-loads");
    assert_on(event, 0, "cpu_core", 4, 0x1cd);
    assert_on(event, 23, "cpu_atom", 100, 0x5d0);

    event = parse_event("intel-hybrid", "slots");
    assert_on(event, 0, "cpu_core", 4, 0x400);
    assert_null(event_encoding_on(event, 16));
}

static void one_name_joins_the_codes_of_two_core_types(void **)
{
    const struct event *event =
        parse_event("intel-hybrid", "cpu_core/event=1,name=x/,cpu_atom/event=2,name=x/");

    assert_on(event, 0, "cpu_core", 4, 1);
    assert_on(event, 16, "cpu_atom", 100, 2);
}

static void arm_takes_no_pmu_type_in_config(void **)
{
    const struct event *event = parse_event("arm-big-little", "instructions");

    assert_on(event, 3, "armv8_cortex_a53", PERF_TYPE_HARDWARE, 1);
    assert_on(event, 4, "armv8_cortex_a72", PERF_TYPE_HARDWARE, 1);

    event = parse_event("arm-big-little", "r08");
    assert_on(event, 3, "armv8_cortex_a53", 100, 8);
    assert_on(event, 4, "armv8_cortex_a72", 101, 8);
    assert_on(parse_event("arm-neoverse", "cycles"), 63, "armv8_pmuv3_0", PERF_TYPE_HARDWARE, 0);
}

static void uncore_names_reach_every_box(void **)
{
    static const char *const texts[] = {"uncore_imc_*/cas_count_read/",
                                        "uncore_imc/cas_count_read/", "imc/CAS_COUNT_READ/",
                                        "cas_count_read"};

    for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
        const struct event *event = parse_event("intel-server", texts[i]);

        assert_int_equal(event->kind, EVENT_UNCORE);
        assert_int_equal(event->encoding_count, 3);
        assert_string_equal(event->encodings[2].pmu, "uncore_imc_10");
        assert_int_equal(event->encodings[2].type, 112);
        assert_int_equal(cpu_list_count(&event->encodings[2].cpus), 2);
        assert_on(event, 28, "uncore_imc_0", 110, 0x304);
        assert_true(event->scale == 64); /* a cache line */
    }
    assert_int_equal(parse_event("intel-server", "imc/event=4/")->encoding_count, 3);
    assert_int_equal(parse_event("intel-server", "uncore_imc_1/event=4/")->encoding_count, 1);
    assert_int_equal(cpu_list_count(&parse_event("amd-zen", "amd_l3/event=4/")->encodings->cpus),
                     4);
}

static void scales_lead_to_base_units(void **)
{
    const struct event *event = parse_event("arm-neoverse", "sensor/occupancy/");

    assert_true(event->gauge && event->scale == 65536);
    assert_string_equal(event->name, "sensor_occupancy_bytes");

    event = parse_event("amd-zen", "power/energy-pkg/");
    assert_true(!event->gauge && event->scale == 0x1p-32);
    assert_true(parse_event("intel-server", "topdown-total-slots")->scale == 2);
    assert_true(parse_event("intel-server", "cpu-clock")->scale == 1e-9);
    assert_true(parse_event("intel-server", "cycles")->scale == 1);
}

static void kinds_tell_how_to_count(void **)
{
    static const struct {
        const char *text;
        enum event_kind kind;
    } examples[] = {
        {"LLC-loads", EVENT_HARDWARE},      {"cpu/mem-stores/", EVENT_HARDWARE},
        {"major-faults", EVENT_SOFTWARE},   {"software/config=1/", EVENT_CLOCK},
        {"msr/aperf/", EVENT_FREE_RUNNING}, {"sched:sched_switch", EVENT_TRACEPOINT},
    };

    for (size_t i = 0; i < ARRAY_SIZE(examples); i++) {
        const struct event *event = parse_event("intel-server", examples[i].text);

        assert_int_equal(event->kind, examples[i].kind);
        assert_int_equal(cpu_list_count(&event->encodings->cpus), CPU_LIMIT);
    }
    assert_on(parse_event("intel-server", "sched:sched_switch"), 0, "tracepoint", 2, 316);
}

static void a_term_replaces_what_an_alias_set(void **)
{
    assert_int_equal(parse_event("intel-server", "cpu/mem-loads,ldlat=32/")->encodings->config1,
                     32);
    assert_int_equal(parse_event("intel-server", "cpu/ldlat=32,mem-loads/")->encodings->config1,
                     32);
    assert_int_equal(parse_event("intel-server", "cpu/umask=2,config=0x1cd/")->encodings->config,
                     0x2cd);
}

static void later_zens_do_not_get_the_first_ones_stall_codes(void **)
{
    assert_on(parse_event("amd-first-zen", "stalled-cycles-backend"), 0, "cpu", PERF_TYPE_HARDWARE,
              PERF_COUNT_HW_STALLED_CYCLES_BACKEND);
    /* As Linux 6.12 has them. */
    assert_on(parse_event("amd-zen", "idle-cycles-frontend:u"), 0, "cpu", PERF_TYPE_RAW, 0xa9);
    assert_on(parse_event("amd-zen", "cpu/stalled-cycles-frontend/"), 0, "cpu", PERF_TYPE_RAW,
              0xa9);
    assert_contains(parse_event("amd-zen", "stalled-cycles-backend")->lacking, "Zen 1");
    assert_int_equal(parse_event("amd-zen", "cpu/stalled-cycles-backend/")->encoding_count, 0);
    assert_string_equal(
        parse_layout("amd-zen", "@stalls"),
        "cycles@0 instructions@0 stalled_cycles_frontend@0 stalled_cycles_backend@1");
}

static void arm_has_a_hypervisor_mode(void **)
{
    assert_string_equal(parse_event("arm-neoverse", "cycles:h")->name, "cycles_hypervisor");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_intel_core_type_gets_its_own_encoding),
        cmocka_unit_test(one_name_joins_the_codes_of_two_core_types),
        cmocka_unit_test(arm_takes_no_pmu_type_in_config),
        cmocka_unit_test(uncore_names_reach_every_box),
        cmocka_unit_test(scales_lead_to_base_units),
        cmocka_unit_test(kinds_tell_how_to_count),
        cmocka_unit_test(a_term_replaces_what_an_alias_set),
        cmocka_unit_test(later_zens_do_not_get_the_first_ones_stall_codes),
        cmocka_unit_test(arm_has_a_hypervisor_mode),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
