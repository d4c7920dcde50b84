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
    return run_json(WORDS("pmuctl", "info"), NULL);
}

/* A Cortex-A57 has six event counters of 32 bits and a cycle counter of 64. */
SYSTEM_TEST(info_finds_the_seven_counters, NEEDS_EXACT_PMU)
{
    json_object *root = info();

    check_contains(command_output(command_run(0, "sh", "-c", "dmesg | grep 'PMU driver'")), " 7 ");
    check_equal(json_number(root, "/pmus/0/counters/total"), 7);
    check_equal(json_number(root, "/pmus/0/counters/free"), 7);
    check_equal(json_number(root, "/pmus/0/counters/programmable"), 6);
    check_equal(json_number(root, "/pmus/0/counters/programmable_bits"), 32);
    check_equal(json_number(root, "/pmus/0/counters/fixed"), 1);
    check_range(json_number(root, "/pmus/0/read_ns"), 100, 100000);
    check(json_object_get_boolean(json_at(root, "/pmus/0/overflow", json_type_boolean)),
          "the emulated PMU does interrupt");
    check_contains(json_text(root, "/pmus/0/attributes/event"), "config:0-15");
    check_contains(json_text(root, "/obstacles/hypervisor"), "trap");
}

static json_object *info_beside(const char *events)
{
    return run_json(WORDS("perf", "stat", "-a", "-e", events, "pmuctl", "info"), NULL);
}

SYSTEM_TEST(info_sees_the_counters_that_others_hold, NEEDS_EXACT_PMU)
{
    json_object *root = info_beside("cycles,r08,r08");

    check_equal(json_number(root, "/pmus/0/counters/total"), 7);
    check_equal(json_number(root, "/pmus/0/counters/free"), 4);

    root = info_beside("cycles,r08,r08,r08,r08,r08,r08");
    check_equal(json_number(root, "/pmus/0/counters/free"), 0);
    check_contains(json_text(root, "/obstacles/busy"), "every counter");
    json_at(root, "/pmus/0/read_ns", json_type_null);
}

SYSTEM_TEST(info_without_privilege_does_not_guess, NEEDS_EXACT_PMU)
{
    override_setting("/proc/sys/kernel/perf_event_paranoid", "3");

    json_object *root = run_json(WORDS("pmuctl", "info"), drop_privilege);

    json_at(root, "/pmus/0/counters/free", json_type_null);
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
    const char *text = command_output(command_run(0, "pmuctl", "list", "hardware", "inst_retired"));

    check_contains(text, "instructions  [hardware]");
    check_contains(text, "cache-misses  [hardware, not on this machine]");
    check_contains(text, "/inst_retired/  [sysfs]");
}

/* libpfm4 recognises the emulated core, and 0x08 is the architecture's number for the event. */
SYSTEM_TEST(explain_finds_arm_vendor_names, NEEDS_EXACT_PMU)
{
    json_object *rows = run_json(WORDS("pmuctl", "explain", "arm_ac57::INST_RETIRED:u"), NULL);

    check_equal(strtod(json_text(rows, "/0/config"), NULL), 8);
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
    check_call(mount("tmpfs", "/sys/bus/event_source/devices", "tmpfs", 0, NULL));
    check_call(mkdir("/sys/bus/event_source/devices/uncore_imc_0", 0755));
    write_text("/sys/bus/event_source/devices/uncore_imc_0/type", "110\n");
    write_text("/sys/bus/event_source/devices/uncore_imc_0/cpumask", "0,28\n");
    check_call(mount("tmpfs", "/sys/devices", "tmpfs", 0, NULL));
    check_call(mkdir("/sys/devices/uncore_imc_0", 0755));
    check_call(setenv("LIBPFM_FORCE_PMU", "skx_unc_imc0", 1));
}

SYSTEM_TEST(explain_places_an_uncore_vendor_name, NEEDS_HOST)
{
    json_object *rows =
        run_json(WORDS("pmuctl", "explain", "unc_m_cas_count.rd"), mount_memory_controller);

    check_equal(json_number(rows, "/0/type"), 110);
    check_equal(strtod(json_text(rows, "/0/config"), NULL), 0x304); /* sysfs's cas_count_read */
    check_contains(json_text(rows, "/0/cpus"), "0,28");
}
#endif
