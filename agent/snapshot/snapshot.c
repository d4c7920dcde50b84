#include "snapshot/snapshot.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"

#define AS_LABEL(id, label) label,
const char *const loss_reason_names[] = {LOSS_REASONS(AS_LABEL)};

void snapshot_init(struct snapshot *snapshot)
{
#define AS_COLUMN(id, name, is_time, help)                                                         \
    {name, help, (is_time) ? SECONDS_PER_NS : 1, .available = true},
    static const struct snapshot_column built_in[] = {BUILT_IN_COLUMNS(AS_COLUMN)};

    *snapshot = (struct snapshot){};
    memcpy(vector_extend(&snapshot->columns, COLUMN_FIRST_EVENT), built_in, sizeof(built_in));
    snapshot_reset(snapshot);
}

void snapshot_destroy(struct snapshot *snapshot)
{
    free(snapshot->columns.items);
    free(snapshot->events.items);
    free(snapshot->cpus.items);
    free(snapshot->uncore.items);
    free(snapshot->rows.items);
    free(snapshot->counts.items);
    free(snapshot->departed.items);
    free(snapshot->strings.items);
    *snapshot = (struct snapshot){};
}

void snapshot_reset(struct snapshot *snapshot)
{
    memset(snapshot->lost, 0, sizeof(snapshot->lost));
    memset(snapshot->lost_ns, 0, sizeof(snapshot->lost_ns));
    snapshot->overhead_ns = 0;
    snapshot->cpus.count = snapshot->uncore.count = 0;
    vector_empty(&snapshot->rows);
    vector_empty(&snapshot->counts);
    vector_empty(&snapshot->departed);
    vector_empty(&snapshot->strings);
    snapshot_add_string(snapshot, UNKNOWN_NAME);
    for (size_t i = 0; i < snapshot->events.count; i++)
        snapshot->events.items[i].enabled_ns = snapshot->events.items[i].running_ns = 0;
}

uint32_t snapshot_add_string(struct snapshot *snapshot, const char *text)
{
    size_t size = strlen(text) + 1;

    memcpy(vector_extend(&snapshot->strings, size), text, size);
    return (uint32_t)(snapshot->strings.count - size);
}

void snapshot_add_row(struct snapshot *snapshot, const struct snapshot_row *row,
                      const uint64_t *counts)
{
    size_t columns = snapshot->columns.count;

    *vector_extend(&snapshot->rows, 1) = *row;
    memcpy(vector_extend(&snapshot->counts, columns), counts, columns * sizeof(*counts));
}

void snapshot_row_comm(const struct snapshot_row *row, char comm[TASK_NAME_SIZE])
{
    memcpy(comm, row->process_name, TASK_NAME_SIZE);
    if (row->flags & ROW_KERNEL_THREAD)
        *strchrnul(comm, '/') = '\0';
}

void snapshot_log_unwatched(const struct cpu_list *unwatched)
{
    uint32_t count = cpu_list_count(unwatched);

    if (count)
        log_message("not watching CPU%s %s, so nothing that runs there is counted; --cpus chooses, "
                    "and its default leaves out isolated and nohz_full CPUs",
                    count == 1 ? "" : "s", cpu_list_format(unwatched).text);
}
