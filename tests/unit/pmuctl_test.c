/* pmuctl's output and exit status, on fixture machines. */
#include "event_support.h"

#define assert_at(root, pointer, text) assert_string_equal(pointer_text(root, pointer), text)

/* `table` is the libpfm4 table to force. */
static const char *run(int status, const char *machine, const char *table, const char *arguments)
{
    return shell_output(status, "LIBPFM_FORCE_PMU=%s pmuctl %s --sysfs '%s'", table, arguments,
                        fixture_path(machine));
}

static json_object *run_json(const char *machine, const char *table, const char *arguments)
{
    char with_json[256];

    snprintf(with_json, sizeof(with_json), "%s --json", arguments);
    return output_as_json(run(0, machine, table, with_json));
}

static void usage_is_explained(void **)
{
    assert_contains(shell_output(0, "pmuctl --help"), "explain ");
    assert_contains(shell_output(0, "pmuctl list --help"), "Examples:");
    assert_contains(shell_output(0, "pmuctl --version"), PMU_VERSION);
    assert_contains(shell_output(2, "pmuctl 2>&1"), "Usage");
    assert_contains(shell_output(2, "pmuctl infos 2>&1"), "info, list");
    assert_contains(shell_output(2, "pmuctl info extra 2>&1"), "unexpected argument");
    assert_contains(shell_output(2, "pmuctl info --sysfs /nonexistent 2>&1"), "describes no PMU");
    assert_contains(shell_output(1, "pmuctl explain 2>&1 >/dev/full"), "cannot write");
}

static void explain_keeps_the_typed_order(void **)
{
    json_object *rows =
        run_json("intel-server", "none", "explain cycles,imc/cas_count_read/ instructions");

    assert_int_equal(json_object_array_length(rows), 5);
    assert_at(rows, "/0/cpus", "all");
    assert_at(rows, "/3/pmu", "uncore_imc_10");
    assert_at(rows, "/3/cpus", "0,28");
    assert_at(rows, "/3/group", "1");
    assert_at(rows, "/4/name", "instructions");
    assert_at(rows, "/4/group", "0");
    assert_contains(
        run(0, "intel-hybrid", "none", "explain r1a:u"),
        "r1a_user  cpu_atom  100   0x1a    0x0      0x0      0      16-23  exclude_kernel");
}

static void explain_fails_only_for_events_that_were_named(void **)
{
    assert_contains(run(2, "amd-zen", "none", "explain cylces 2>&1"), "did you mean");
    assert_string_equal(run(2, "amd-zen", "none", "explain cycles,msr/tsc/ 2>/dev/null"), "");
    assert_contains(run(0, "amd-zen", "none", "explain @power 2>&1"),
                    "leaving out 'power/energy-ram/'");
    assert_contains(run(0, "amd-zen", "none", "explain --skip-unsupported msr/tsc/ 2>&1"),
                    "leaving out");
    assert_contains(run(0, "amd-zen", "none", "explain cs 2>&1"), "built-in");
}

static void list_finds_by_part_wildcard_alias_and_kind(void **)
{
    json_object *rows = run_json("intel-server", "none", "list CAS_count");

    assert_int_equal(json_object_array_length(rows), 1);
    assert_at(rows, "/0/name", "uncore_imc/cas_count_read/");
    assert_at(rows, "/0/description", "event=0x04,umask=0x03, in bytes");
    assert_at(rows, "/0/attributes/1", "thresh");
    assert_at(run_json("intel-server", "none", "list 'sched:*up'"), "/0/name",
              "sched:sched_wakeup");
    assert_at(run_json("intel-server", "none", "list idle-cycles-backend"), "/0/name",
              "stalled-cycles-backend");
    assert_int_equal(json_object_array_length(run_json("intel-server", "none", "list preset")), 6);
    assert_contains(run(0, "intel-server", "none", "list nothing-like-it 2>&1"),
                    "no event matches");
}

static void everything_listed_can_be_explained(void **)
{
    json_object *rows = run_json("intel-hybrid", "none", "list 2>/dev/null");

    assert_true(json_object_array_length(rows) > 60);
    for (size_t i = 0; i < json_object_array_length(rows); i++)
        parse_events("intel-hybrid", pointer_text(json_object_array_get_idx(rows, i), "/name"));
}

static void info_describes_each_pmu(void **)
{
    json_object *info = run_json("intel-hybrid", "none", "info");

    assert_at(info, "/pmus/0/name", "cpu_atom");
    assert_at(info, "/pmus/0/cpus", "16-23");
    assert_at(info, "/pmus/1/precise_through", "PEBS");
    assert_at(info, "/pmus/1/last_branch", "true");

    info = run_json("amd-zen", "none", "info");
    assert_at(info, "/pmus/0/attributes/event", "config:0-7,32-35");
    assert_at(info, "/pmus/0/precise_through", "IBS");
    assert_at(info, "/pmus/0/last_branch", "false");
    assert_at(info, "/pmus/3/units/energy-pkg", "Joules");
    assert_at(run_json("arm-neoverse", "none", "info"), "/pmus/0/precise_through", "SPE");
    assert_at(run_json("arm-big-little", "none", "info"), "/pmus/0/precise", "false");
    assert_contains(run(0, "amd-zen", "none", "info"), "  amd_l3:\n    kind ");
}

/* The codes are those of perf's own tables, where the events have other names. */
static void libpfm4_spelling_and_tables(void **)
{
#ifndef __x86_64__
    skip();
#endif
    json_object *rows = run_json(
        "intel-server", "skx", "explain skx::UOPS_ISSUED:ANY:c=1:i:u,MEM_LOAD_RETIRED:L3_MISS:k=1");

    assert_at(rows, "/0/config", "0x180010e");
    assert_at(rows, "/0/exclude_kernel", "true");
    assert_at(rows, "/1/config", "0x20d1");
    assert_at(rows, "/1/exclude_user", "true");
    /* A unit mask, though it reads like perf's modifier S. */
    assert_at(run_json("intel-server", "hsw", "explain L2_LINES_IN:S"), "/0/config", "0x2f1");
    assert_at(run_json("amd-zen", "amd64_fam19h_zen3", "explain retired_fused_instructions"),
              "/0/config", "0x1000000d0");
    assert_int_equal(
        json_object_array_length(run_json("intel-hybrid", "ix86arch", "explain llc_misses")), 2);

    assert_contains(run(2, "intel-server", "skx", "explain mem_load_retired 2>&1"), "unit mask");
    assert_contains(run(2, "intel-server", "skx", "explain l1d.replacement:c=999 2>&1"), "value");
    assert_contains(run(2, "amd-zen", "none", "explain --skip-unsupported l1d.replacment 2>&1"),
                    "did you mean 'l1d.replacement'");
    assert_contains(run(0, "amd-zen", "none", "explain --skip-unsupported L1D:REPLACEMENT 2>&1"),
                    "no such vendor event for this CPU");
    assert_contains(run(0, "intel-server", "skx", "list mem_load_retired.l3_miss"), "c=N");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(usage_is_explained),
        cmocka_unit_test(explain_keeps_the_typed_order),
        cmocka_unit_test(explain_fails_only_for_events_that_were_named),
        cmocka_unit_test(list_finds_by_part_wildcard_alias_and_kind),
        cmocka_unit_test(everything_listed_can_be_explained),
        cmocka_unit_test(info_describes_each_pmu),
        cmocka_unit_test(libpfm4_spelling_and_tables),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
