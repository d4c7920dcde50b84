/* Names in metrics. */
#include "event_support.h"

#define X86 "intel-server"

static void names_follow_the_text(void **)
{
    static const char *const examples[][2] = {
        {"minor-faults", "minor_faults"},
        {"cpu-cycles", "cycles"},
        {"migrations", "cpu_migrations"},
        {"l1d-read-miss", "l1_dcache_load_misses"},
        {"instructions:u", "instructions_user"},
        {"instructions:k", "instructions_kernel"},
        {"instructions:ukpp", "instructions"},
        {"instructions:uG", "instructions_user_guest"},
        {"r20D1", "r20d1"},
        {"msr/tsc/", "msr_tsc"},
        {"task-clock", "task_clock_seconds"},
        {"cycles/period=1000/", "cycles"},
        {"cpu/event=0xd1,umask=0x20,inv/u", "cpu_event_0xd1_umask_0x20_inv_user"},
        {"cpu/event=1,name='L3.miss,a/c'/u", "l3_miss_a_c"},
        {"syscalls:sys_enter_write", "syscalls_sys_enter_write"},
        {"power/energy-pkg/", "power_energy_pkg_joules"},
        {"power/energy-pkg,name=package/", "package_joules"},
        {"power/energy-pkg,name=package_joules/", "package_joules"},
        {"uncore_imc_*/cas_count_read/", "uncore_imc_cas_count_read_bytes"},
        {"future_idq.ms_uops", "future_idq_msuops"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(examples); i++)
        assert_string_equal(parse_event(X86, examples[i][0])->name, examples[i][1]);
}

static void our_own_names_are_refused(void **)
{
    static const char *const names[] = {
        "seconds",
        "overflows",
        "info",
        "active",
        "cpu_seconds",
        "wait_seconds",
        "estimated_seconds",
        "context_switches",
        "Page-Faults",
    };
    char text[64];

    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        snprintf(text, sizeof(text), "r1/name=%s/", names[i]);
        assert_contains(parse_refusal(X86, text), "one of our own metrics");
    }
    assert_contains(parse_refusal(X86, "cpu-clock/name=cpu/"), "'cpu_seconds'");
    assert_contains(parse_refusal(X86, "r1/name=--/"), "a letter or a digit");
    assert_contains(parse_refusal("arm-neoverse", "sensor/occupancy,name=in_bits/"), "'bits'");
}

static void two_counted_events_need_two_names(void **)
{
    assert_contains(parse_refusal(X86, "r1/name=x/,r2/name=x/"),
                    "'r1/name=x/' and 'r2/name=x/' are both named 'x'");
    assert_contains(parse_refusal(X86, "cycles,r3c/name=cycles/"), "both named 'cycles'");
    assert_contains(parse_refusal(X86, "r1/name=x/u,r1/name=x/k"), "both named 'x'");

    const char *fleet = "cpu/event=1,name=x/,armv8_pmuv3/event=2,name=x/";

    assert_int_equal(parse_event(X86, fleet)->encodings->config, 1);
    assert_int_equal(parse_event("arm-neoverse", fleet)->encodings->config, 2);
}

static void assert_promtool_status(int status, const char *name)
{
    shell_output(status,
                 "printf '# HELP %%s x\\n# TYPE %%s counter\\n%%s 1\\n' "
                 "pmu_cpu_%s_total pmu_cpu_%s_total pmu_cpu_%s_total | promtool check metrics 2>&1",
                 name, name, name);
}

static void names_pass_promtool(void **)
{
    static const char *const rejected[] = {"ms",    "s",    "d",     "kb",           "counter",
                                           "gauge", "bits", "hours", "milliseconds", "kilobytes"};
    char text[64];

    for (size_t i = 0; i < ARRAY_SIZE(rejected); i++) {
        snprintf(text, sizeof(text), "x_%s_y", rejected[i]);
        assert_promtool_status(3, text);
        snprintf(text, sizeof(text), "r1/name=x_%s_y/", rejected[i]);
        assert_contains(parse_refusal(X86, text), "Prometheus reads");
        snprintf(text, sizeof(text), "future_event.%s", rejected[i]);
        assert_promtool_status(0, parse_event(X86, text)->name);
    }
    assert_promtool_status(0, parse_event(X86, "r1/name=4kCamelCase/")->name);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_follow_the_text),
        cmocka_unit_test(our_own_names_are_refused),
        cmocka_unit_test(two_counted_events_need_two_names),
        cmocka_unit_test(names_pass_promtool),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
