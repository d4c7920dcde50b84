/* From rows to text. */
#include <locale.h>
#include <wchar.h>

#include "top/layout.h"
#include "top_support.h"

static void add_cast(struct rig *rig)
{
    rig_add(rig, .pid = 812, .name = "postgres", .cgroup = "/system.slice/postgresql.service",
            .counts = {420 * NS_PER_MS, 5 * NS_PER_MS, 0, 1234, 7, 1260000000, 1638000000});
    rig_add(rig, .pid = 4194304, .name = "日本語の名", .cgroup = "/日本語の名前/日本語の名前/終",
            .cpu = 1, .flags = ROW_ESTIMATED,
            .counts = {100 * NS_PER_MS, 0, 1, 0, 0, 200000000, 50000000});
    rig_add(rig, .pid = 9, .name = "brief", .counts = {1000, 0, 0, 1});
}

static void the_table_is_aligned_and_marked(void **state)
{
    struct rig *rig = *state;

    add_cast(rig);
    rig->snapshot.lost[LOSS_RECORDS_FULL] = 3;
    rig_drain(rig, true);
    setenv("COLUMNS", "80", 1);
    assert_string_equal(
        rig_print(rig),
        "Intel Xeon Gold 6338, 2 CPUs, 1.00s counted by pmu-top\n"
        "Machine: 26.0% busy, 0.0 waiting, IPC ~1.16, GHz ~2.81, 1.24k switches/s\n"
        "3 processes ran, 0 started, 0 ended\n"
        "Losses: 3 records_full\n"
        "\n"
        "    PID   COMM              CPU%  WAIT%    IPC    GHz CYCLES/s INSTR/s SWITCH/s\n"
        "    812   postgres          42.0    0.5   1.30   3.00    1.26G   1.64G    1.23k\n"
        "4194304   日本語の名        10.0    0.0  ~0.25  ~2.00    ~200M  ~50.0M        0\n"
        "      9   brief             <0.1    0.0      -   0.00        0       0        1\n"
        "~ estimated, 1 more column in a wider window\n");
}

/* By the C library's measure, not ours. */
static int widest_line(const char *text)
{
    int widest = 0, width = 0;
    wchar_t character;

    for (int size; (size = mbtowc(&character, text, MB_CUR_MAX)) != 0; text += size) {
        assert_true(size > 0 && (character == '\n' || wcwidth(character) >= 0));
        width = character == '\n' ? 0 : width + wcwidth(character);
        widest = width > widest ? width : widest;
    }
    return widest;
}

static void no_width_is_exceeded_and_no_number_is_cut(void **state)
{
    struct rig *rig = *state;

    add_cast(rig);
    rig_drain(rig, true);
    rig->settings.sort = "instructions";
    for (int variant = 0; variant < 4 * TOP_SCOPE_COUNT; variant++) {
        setlocale(LC_CTYPE, variant & 1 ? "C" : "C.UTF-8");
        rig->settings.tree = variant & 2;
        rig->settings.scope = (enum top_scope)(variant / 4);
        for (int width = 1; width <= 150; width++) {
            char columns[16];

            snprintf(columns, sizeof(columns), "%d", width);
            setenv("COLUMNS", columns, 1);

            const char *text = rig_print(rig), *figure = strstr(text, " 1.6");

            assert_in_range(widest_line(text), 1, width);
            if (figure || width >= 32)
                assert_has(figure ?: text, "G");
        }
    }
    setlocale(LC_CTYPE, "C.UTF-8");
}

static void what_was_not_counted_is_never_zero(void **state)
{
    struct rig *rig = *state;

    /* As on a hybrid machine, with an event that only one kind of core has. */
    rig->snapshot.cpus.items[1].columns = ~(UINT64_C(1) << INSTRUCTIONS);
    rig_add(rig, .pid = 1, .name = "small", .cpu = 1, .counts = {2, [CYCLES] = 8});
    rig_add(rig, .pid = 2, .name = "both", .cpu = 1, .counts = {1, [CYCLES] = 8});
    rig_add(rig, .pid = 2, .name = "both", .counts = {0, [CYCLES] = 8, 4});
    rig_drain(rig, true);
    assert_has(rig_print(rig), "      -   4.00        8       - ");
    assert_has(rig_print(rig), "      -   16.0       16      ~4 ");
    rig->settings.json = true;
    assert_has(rig_print(rig), "\"cycles\":8},\"ratios\":{\"ghz\":4}}");

    /* As when the agent is paused for a part of the frame. */
    rig->snapshot.columns.items[CYCLES].available = false;
    rig_drain(rig, false);
    rig->snapshot.columns.items[CYCLES].available = true;
    add_cast(rig);
    rig_drain(rig, true);
    assert_null(strstr(rig_print(rig), "cycles"));
    assert_null(strstr(rig_print(rig), "ipc"));
}

static void scripts_get_exact_counts(void **state)
{
    struct rig *rig = *state;

    rig_add(rig, .pid = 5, .name = "-x", .flags = ROW_PROCESS_EXITED,
            .counts = {1234567890123456789, [CYCLES] = UINT64_MAX});
    rig_drain(rig, true);
    rig->settings.csv = true;
    assert_has(rig_print(rig), "time,seconds,pid,comm,started,ended,cpu_seconds,wait_seconds,"
                               "estimated_seconds,context_switches,page_faults,cycles,"
                               "instructions,ipc,ghz\n");
    assert_has(rig_print(rig), ",1.000000,5,\"'-x\",0,1,1234567890.123456789,0,0,0,0,"
                               "18446744073709551615,0,0,14.9419\n");
}

static void uncore_events_are_in_the_header(void **state)
{
    struct rig *rig = *state;

    *vector_extend(&rig->snapshot.events, 1) =
        (struct snapshot_event){.name = "energy_pkg_joules", .column = NO_COLUMN};
    *vector_extend(&rig->snapshot.events, 1) =
        (struct snapshot_event){.name = "level", .column = NO_COLUMN, .gauge = true};
    for (uint32_t second = 1; second <= 2; second++) {
        for (uint32_t i = 0; i < 4; i++)
            *vector_extend(&rig->snapshot.uncore, 1) =
                (struct snapshot_uncore){.event = i / 2, .socket = i % 2, .value = 10 * second};
        rig_drain(rig, second == 2);
    }
    assert_has(rig_print(rig), "30.0 energy_pkg_joules/s, 40.0 level\n");
    rig->settings.json = true;
    assert_has(rig_print(rig), "\"uncore\":{\"energy_pkg_joules\":60,\"level\":40}");
}

static void columns_answer_to_the_names_that_people_type(void **state)
{
    static const char *const cases[][2] = {
        {"cpu", "cpu_seconds"},
        {"CPU%", "cpu_seconds"},
        {"wait", "wait_seconds"},
        {"switches", "context_switches"},
        {"FAULT/s", "page_faults"},
        {"instr", "instructions"},
        {"context-switches", "context_switches"},
        {" IPC\r", "ipc"},
        {"name", "comm"},
    };
    const struct frame *frame = &((struct rig *)*state)->ledger->open;
    struct fields fields;

    fields_make(&fields, frame, BY_PROCESS, false);
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        assert_non_null(fields_find(&fields, frame, cases[i][0]));
        assert_string_equal(fields_find(&fields, frame, cases[i][0])->name, cases[i][1]);
    }
    assert_null(fields_find(&fields, frame, "cycle"));
    assert_null(fields_find(&fields, frame, ""));
}

static void figures_round_into_the_next_unit(void **)
{
    assert_string_equal(figure_count(999.4).text, "999");
    assert_string_equal(figure_count(999.5).text, "1.00k");
    assert_string_equal(figure_count(9996).text, "10.0k");
    assert_string_equal(figure_count(999600).text, "1.00M");
    assert_string_equal(figure_count(0.01).text, "<0.1");
    assert_string_equal(figure_count(0.5).text, "0.5");
    assert_string_equal(figure_count(0x1p64).text, "18.4E");
    assert_string_equal(figure_time(0.0009996).text, "1.00ms");
    assert_string_equal(figure_time(4321).text, "4321s");
    assert_string_equal(figure_percent(9.9996).text, "1000");
    assert_string_equal(figure_ratio(0.004).text, "<.01");
}

static void long_names_keep_both_ends(void **)
{
    struct line line;

    line_clear(&line);
    line_add_ends(&line, "/kubepods/burstable/pod1234", 12);
    line_add_ends(&line, "日本語の名前です", 10);
    line_add(&line, "\x1b\x9b\xc2\x9b\xe2\x80\xa8\xe2\x81\xa6\xe2\x81\xa9"
                    "e\xcc\x81");
    assert_string_equal(line.text, "/kube…od1234日本…です??????e\xcc\x81");
    assert_int_equal(line.width, widest_line(line.text));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(the_table_is_aligned_and_marked),
        RIG_TEST(no_width_is_exceeded_and_no_number_is_cut),
        RIG_TEST(what_was_not_counted_is_never_zero),
        RIG_TEST(scripts_get_exact_counts),
        RIG_TEST(uncore_events_are_in_the_header),
        RIG_TEST(columns_answer_to_the_names_that_people_type),
        cmocka_unit_test(figures_round_into_the_next_unit),
        cmocka_unit_test(long_names_keep_both_ends),
    };

    setlocale(LC_CTYPE, "C.UTF-8");
    return cmocka_run_group_tests_name("top_text", tests, nullptr, nullptr);
}
