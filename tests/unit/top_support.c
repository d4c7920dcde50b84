#include "top_support.h"

static void start_snapshot(struct snapshot *snapshot)
{
    snapshot_reset(snapshot);
    snapshot->span_ns = NS_PER_SECOND;
    snapshot->time_ns += NS_PER_SECOND;
    for (uint32_t cpu = 0; cpu < 2; cpu++)
        *vector_extend(&snapshot->cpus, 1) = (struct snapshot_cpu){
            .id = cpu,
            .active = true,
            .columns = UINT64_MAX,
            .description.model = "Intel(R) Xeon(R) Gold 6338 CPU @ 2.00GHz",
        };
}

int rig_set_up(void **state)
{
    static const struct snapshot_column columns[] = {
        {.name = "cycles", .scale = 1, .available = true},
        {.name = "instructions", .scale = 1, .available = true}};
    struct rig *rig = *state = memory_new(1, sizeof(*rig));

    unsetenv("COLUMNS");
    rig->settings.limit = NOT_GIVEN;
    snapshot_init(&rig->snapshot);
    memcpy(vector_extend(&rig->snapshot.columns, 2), columns, sizeof(columns));
    rig->snapshot.time_ns = 100 * NS_PER_SECOND;
    rig->ledger = ledger_new(&rig->settings.choice, EVERY_SCOPE, true);
    ledger_restart(rig->ledger, &rig->snapshot);
    start_snapshot(&rig->snapshot);
    return 0;
}

int rig_tear_down(void **state)
{
    struct rig *rig = *state;

    table_release(&rig->table);
    ledger_free(rig->ledger);
    snapshot_destroy(&rig->snapshot);
    free(rig->text);
    free(rig);
    return 0;
}

void rig_add_stint(struct rig *rig, const struct stint *stint)
{
    struct snapshot *snapshot = &rig->snapshot;
    struct snapshot_row row = {
        .thread_started_ns = stint->started_ns,
        .process_started_ns = stint->started_ns,
        .opened_ns = snapshot->time_ns + snapshot->rows.count,
        .flags = stint->flags,
        .cpu = stint->cpu,
        .pid = stint->pid,
        .tid = stint->tid ?: stint->pid,
        .cgroup = snapshot_add_string(snapshot, stint->cgroup ?: "/"),
    };

    row.thread = row.tid + stint->started_ns;
    snprintf(row.thread_name, sizeof(row.thread_name), "%s", stint->name ?: "");
    memcpy(row.process_name, row.thread_name, sizeof(row.process_name));
    snapshot_add_row(snapshot, &row, stint->counts);
}

void rig_drain(struct rig *rig, bool ends_frame)
{
    ledger_add(rig->ledger, &rig->snapshot);
    if (ends_frame)
        ledger_turn(rig->ledger, &rig->snapshot);
    start_snapshot(&rig->snapshot);
}

const char *rig_print(struct rig *rig)
{
    CLEANUP(printer_close) struct printer printer = {.settings = &rig->settings};
    struct error error;
    size_t size;

    free(rig->text);
    printer.out = open_memstream(&rig->text, &size);
    assert_int_equal(printer_print(&printer, rig->ledger, &error), 0);
    fclose(TAKE_PTR(printer.out));
    return rig->text;
}

void assert_has(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("no '%s' in:\n%s", part, text);
}
