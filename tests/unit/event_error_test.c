/* Mistakes are refused with their cause; events of other machines are marked as lacking. */
#include "event_support.h"

struct example {
    const char *machine, *text, *message;
};

static void mistakes_are_refused(void **)
{
    static const struct example examples[] = {
        {"intel-server", "instructions,cylces:u",
         "event 'cylces:u': unknown name; did you mean 'cycles'?"},
        {"intel-server", "LLC-load-mises", "did you mean 'LLC-load-misses'?"},
        {"intel-server", "instr", "did you mean 'instructions'"},
        {"intel-server", "mem-laods", "did you mean 'mem-loads'"},
        {"intel-server", "no_such_thing", "unknown name"},
        {"intel-server", "cycles instructions", "commas separate events"},
        {"intel-server", "iTLB-stores", "unknown name"},
        {"intel-server", "r10000000000000000", "unknown name"},
        {"intel-server", "msr/tcs/", "did you mean 'tsc'?"},
        {"intel-server", "msr/../", "no event or term '..'"},
        {"intel-server", "@cash", "unknown preset '@cash'; there are @default, @cache"},
        {"intel-server", "cycles:x", "unknown modifier in 'x'"},
        {"intel-server", "msr/tsc/x", "unknown modifier in 'x'"},
        {"intel-server", "cycles:pppp", "most precise"},
        {"intel-server", "cycles:D", "pinned"},
        {"intel-server", "task-clock:u", "cannot tell user mode from the kernel"},
        {"intel-server", "{cycles,cpu-clock}:k", "cannot tell user mode from the kernel"},
        {"intel-server", "software/config=1/u", "cannot tell user mode from the kernel"},
        {"intel-server", "sched:sched_switch:k", "cannot tell user mode from the kernel"},
        {"intel-server", "msr/tsc/u", "cannot tell user mode from the kernel"},
        {"intel-server", "power/energy-pkg/k", "cannot tell user mode from the kernel"},
        {"intel-server", "cs:u", "only in the kernel"},
        {"intel-server", "migrations:u", "only in the kernel"},
        {"intel-server", "cycles:I", "modifier I"},
        {"arm-neoverse", "cycles:I", "modifier I"},
        {"intel-server", "page-faults:I", "modifier I"},
        {"intel-server", "cycles:h", "use the modifier k"},
        {"amd-zen", "cycles:uh", "use the modifier k"},
        {"arm-neoverse", "minor-faults:h", "use the modifier k"},
        {"intel-server", "task-clock:H", "guests from the host"},
        {"intel-server", "minor-faults:G", "guests from the host"},
        {"intel-server", "mem:0x1000", "breakpoints"},
        {"intel-server", "{cycles", "no closing '}'"},
        {"intel-server", "cycles}", "closes no group"},
        {"intel-server", "{r1,{r2}}", "do not nest"},
        {"intel-server", "{r1}{r2}", "expected ','"},
        {"intel-server", "{r1}u", "expected ',' or ':'"},
        {"intel-server", "r1{r2}", "expected ','"},
        {"intel-server", "{cycles,power/energy-pkg/}", "different PMUs"},
        {"intel-server", "cpu/event=1", "closing '/'"},
        {"intel-server", "cpu//", "no event or term"},
        {"intel-server", "/event=1/", "not the name of a PMU"},
        {"intel-server", "cpu/event=1,umaks=2/", "unknown term 'umaks'"},
        {"intel-server", "cpu/event=1,invv/", "did you mean 'inv'?"},
        {"intel-server", "cpu/event=1,event=2/", "'event' is given twice"},
        {"intel-server", "cpu/event=d1/", "'event' needs a number"},
        {"intel-server", "cpu/event=-1/", "'event' needs a number"},
        {"intel-server", "cpu/config=0x10000000000000000/", "'config' needs a number"},
        {"intel-server", "cpu/event=0x1c0/", "event=0x1c0 is too wide"},
        {"intel-server", "cpu/event=1,inv=2/", "has 1 bit (config:23)"},
        {"amd-zen", "cpu/event=0x1000/", "12 bits (config:0-7,32-35), so the maximum is 0xfff"},
        {"intel-server", "cycles/cmask=1/", "'cmask' needs an event of a PMU"},
        {"intel-server", "[cm]*/event=1/", "PMUs of two kinds"},
        {"intel-server", "intel_pt/tsc/", "no counters"},
        {"intel-server", "msr/cpu_thermal_margin/", "a level on each CPU"},
        {"arm-neoverse", "arm_spe_0/ts_enable/", "no counters"},
        {"arm-neoverse", "arm_cmn/watchpoint_up,wp_val=1/", "a value for the term 'wp_dev_sel'"},
        {"arm-neoverse", "sensor/event=1,filter=1/", "config3"},
        {"absent", "cycles", "describes no PMU"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(examples); i++)
        assert_contains(parse_refusal(examples[i].machine, examples[i].text), examples[i].message);
}

static void events_of_other_machines_are_lacking(void **)
{
    static const struct example examples[] = {
        {"arm-neoverse", "power/energy-pkg/", "no PMU 'power'"},
        {"arm-neoverse", "cpu/event=0x3c/", "did you mean 'armv8_pmuv3_0'?"},
        {"intel-hybrid", "cpu/event=0x3c/", "'cpu_atom' or 'cpu_core'"},
        {"amd-zen", "uncore_imc_*/cas_count_read/", "no PMU 'uncore_imc_*'"},
        {"amd-zen", "power/energy-ram/", "no event or term 'energy-ram'"},
        {"amd-zen", "sched:sched_switch", "mount -t tracefs tracefs"},
        {"intel-server", "sched:sched_swtich", "did you mean 'sched:sched_switch'?"},
        {"intel-server", "kvm:*", "no such tracepoint"},
        {"intel-server", "from_a_newer_cpu.all", "no such vendor event"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(examples); i++) {
        const struct event *event = parse_event(examples[i].machine, examples[i].text);

        assert_int_equal(event->encoding_count, 0);
        assert_contains(event->lacking, examples[i].message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mistakes_are_refused),
        cmocka_unit_test(events_of_other_machines_are_lacking),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
