/* pmuctl info, list and explain, on a running kernel. */
#include <sys/mount.h>
#include <sys/stat.h>

#include "support/test.h"

static json_object *run_json(const char *const *words, void (*prepare)(void))
{
    const char *const *all = words_join(words, WORDS("--json"));

    return json_parse(command_output(command_expect(command_start(all, prepare), 0)));
}

static json_object *info(void)
{
    return run_json(WORDS("pmuctl", "info"), nullptr);
}

/* The PMU of CPU 0. */
static json_object *core_pmu(json_object *root)
{
    return json_at(root, guest()->offers & NEEDS_HYBRID ? "/pmus/1" : "/pmus/0", json_type_object);
}

static int all_counters(void)
{
    return guest()->general_counters + guest()->fixed_counters;
}

SYSTEM_TEST(info_finds_every_counter, NEEDS_EXACT_PMU)
{
    guest_stop_watchdog();

    json_object *root = info(), *pmu = core_pmu(root);

    check_equal(json_number(pmu, "/counters/total"), all_counters());
    check_equal(json_number(pmu, "/counters/free"), all_counters());
    check_equal(json_number(pmu, "/counters/programmable"), guest()->general_counters);
    if (guest()->counter_bits < 0)
        json_at(pmu, "/counters/programmable_bits", json_type_null);
    else
        check_equal(json_number(pmu, "/counters/programmable_bits"), guest()->counter_bits);
    check_equal(json_number(pmu, "/counters/fixed"), guest()->fixed_counters);
    check_range(json_number(pmu, "/read_ns"), 100, 100000);
    check(json_object_get_boolean(json_at(pmu, "/overflow", json_type_boolean)),
          "the emulated PMU does interrupt");
    check_contains(json_text(pmu, "/attributes/event"),
                   guest()->offers & NEEDS_ARM ? "config:0-15" : "config:0-7");
    check_contains(json_text(root, "/obstacles/hypervisor"), "trap");
}

SYSTEM_TEST(info_sees_the_watchdogs_counter, NEEDS_EXACT_PMU | NEEDS_MODEL)
{
    json_object *root = info();

    check_equal(json_number(core_pmu(root), "/counters/free"), all_counters() - 1);
    check_contains(json_text(root, "/obstacles/watchdog"), "nmi_watchdog");
}

/* Beside a user of that many general counters, and of the first `fixed` of the fixed ones. */
static json_object *info_beside(int general, int fixed)
{
    static const char *const fixed_events[] = {"cycles", "instructions", "ref-cycles", "r400"};
    const char *events = repeated_event(guest()->raw_instructions, general);

    for (int i = 0; i < fixed && i < (int)ARRAY_SIZE(fixed_events); i++)
        events = format("%s,%s", events, fixed_events[i]);
    return run_json(WORDS("perf", "stat", "-a", "-e", events, "pmuctl", "info"), nullptr);
}

SYSTEM_TEST(info_sees_the_counters_that_others_hold, NEEDS_EXACT_PMU)
{
    int one_fixed = guest()->fixed_counters > 0;

    guest_stop_watchdog();

    json_object *root = info_beside(2, one_fixed);

    check_equal(json_number(core_pmu(root), "/counters/total"), all_counters());
    check_equal(json_number(core_pmu(root), "/counters/free"), all_counters() - 2 - one_fixed);

    root = info_beside(guest()->general_counters, guest()->fixed_counters);
    check_equal(json_number(core_pmu(root), "/counters/free"), 0);
    check_contains(json_text(root, "/obstacles/busy"), "every counter");
    json_at(core_pmu(root), "/read_ns", json_type_null);
}

SYSTEM_TEST(info_without_privilege_does_not_guess, NEEDS_EXACT_PMU)
{
    override_setting("/proc/sys/kernel/perf_event_paranoid", "3");

    json_object *root = run_json(WORDS("pmuctl", "info"), drop_privilege);

    json_at(core_pmu(root), "/counters/free", json_type_null);
    check_contains(json_text(root, "/obstacles/paranoid"), "CAP_SYS_ADMIN");
    check_contains(json_text(root, "/obstacles/untried"), "root");
}

SYSTEM_TEST(info_says_when_there_is_no_pmu, NEEDS_NO_PMU)
{
    check_contains(json_text(info(), "/obstacles/no_pmu"), "no hardware PMU");
    check_contains(command_output(command_run(0, "pmuctl", "list", "ref-cycles")),
                   "not on this machine");
}

SYSTEM_TEST(list_tells_which_generic_events_count, NEEDS_EXACT_PMU)
{
    bool arm = guest()->offers & NEEDS_ARM;
    const char *named = arm ? "inst_retired" : "branch-misses";
    const char *text = command_output(command_run(0, "pmuctl", "list", "hardware", named));

    check_contains(text, "instructions  [hardware]");
    check_contains(text, format("%s  [hardware, not on this machine]",
                                arm ? "cache-misses" : "stalled-cycles-backend"));
    check_contains(text, format("/%s/  [sysfs]", named));
}

/* libpfm4 recognises the emulated core, and 0x08 is the architecture's number for the event. */
SYSTEM_TEST(explain_finds_arm_vendor_names, NEEDS_EXACT_PMU | NEEDS_ARM)
{
    json_object *rows = run_json(WORDS("pmuctl", "explain", "arm_ac57::INST_RETIRED:u"), nullptr);

    check_equal(strtod(json_text(rows, "/0/config"), nullptr), 8);
    check_contains(json_text(rows, "/0/pmu"), "armv8");
}

SYSTEM_TEST(explain_agrees_with_perf_on_a_tracepoint, NEEDS_NOTHING)
{
    const char *event = "sched:sched_switch";
    json_object *rows = run_json(WORDS("pmuctl", "explain", event), mount_tracefs);
    struct command *perf =
        command_start(WORDS("perf", "stat", "-vv", "-e", event, "true"), mount_tracefs);

    check_contains(command_errors(command_expect(perf, 0)),
                   format("  %-32s %s\n", "config", json_text(rows, "/0/config")));
    check_equal(json_number(rows, "/0/type"), 2);
}

#ifdef __x86_64__
/* libpfm4 looks an uncore box up in the real /sys, so the stand-in is mounted over that. */
static void mount_memory_controller(void)
{
    enter_private_mounts();
    check_call(mount("tmpfs", "/sys/bus/event_source/devices", "tmpfs", 0, nullptr));
    check_call(mkdir("/sys/bus/event_source/devices/uncore_imc_0", 0755));
    write_text("/sys/bus/event_source/devices/uncore_imc_0/type", "110\n");
    write_text("/sys/bus/event_source/devices/uncore_imc_0/cpumask", "0,28\n");
    check_call(mount("tmpfs", "/sys/devices", "tmpfs", 0, nullptr));
    check_call(mkdir("/sys/devices/uncore_imc_0", 0755));
    check_call(setenv("LIBPFM_FORCE_PMU", "skx_unc_imc0", 1));
}

SYSTEM_TEST(explain_places_an_uncore_vendor_name, NEEDS_HOST)
{
    json_object *rows =
        run_json(WORDS("pmuctl", "explain", "unc_m_cas_count.rd"), mount_memory_controller);

    check_equal(json_number(rows, "/0/type"), 110);
    check_equal(strtod(json_text(rows, "/0/config"), nullptr), 0x304); /* sysfs's cas_count_read */
    check_contains(json_text(rows, "/0/cpus"), "0,28");
}
#endif
