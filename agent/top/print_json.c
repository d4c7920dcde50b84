#include <math.h>

#include "base/json.h"
#include "top/print.h"
#include "top/script_text.h"

static void add_tally(json_object *object, const struct frame *frame, const struct tally *tally)
{
    json_object *counts = json_add_object(object, "counts");
    json_object *ratios = json_add_object(object, "ratios");

    for (size_t i = 0; i < frame->column_count; i++)
        if (!isnan(tally_value(frame, tally, i)))
            json_add_digits(counts, frame->columns[i].name, count_digits(frame, tally, i).text);
    for (size_t i = 0; i < frame->ratio_count; i++)
        if (!isnan(tally_ratio(frame, tally, i)))
            json_add_real(ratios, frame->ratios[i].name, "%.6g", tally_ratio(frame, tally, i));
}

static void add_row(json_object *object, const struct table *table, const struct row *row)
{
    enum top_scope scope = table->query.scope;

    if (scope_labels[scope].id)
        json_add_number(object, scope_labels[scope].id, row->subject->id.number);
    if (scope == BY_THREAD)
        json_add_number(object, "tid", row->subject->id.tid);
    json_add_text(object, scope_labels[scope].name, row->subject->name);
    if (!scope_labels[scope].id)
        json_add_number(object, "processes", row->tally->processes);
    if (row->life & TASK_STARTED)
        json_add_flag(object, "started", true);
    if (row->life & TASK_ENDED)
        json_add_flag(object, "ended", true);
    add_tally(object, table->frame, row->tally);
}

static void add_machine_wide(json_object *root, const struct frame *frame)
{
    json_object *uncore = json_add_object(root, "uncore"), *lost = json_add_object(root, "lost");
    json_object *unwatched = json_add_array(root, "unwatched_cpus");

    for (size_t i = 0; i < frame->uncore_count; i++)
        if (frame->uncore[i].whole)
            json_add_real(uncore, frame->uncore[i].name, "%.15g", frame->uncore[i].value);
    for (size_t i = 0; i < LOSS_REASON_COUNT; i++)
        if (frame->lost[i])
            json_add_number(lost, loss_reason_names[i], (int64_t)frame->lost[i]);
    cpu_list_for_each (cpu, &frame->unwatched)
        json_object_array_add(unwatched, json_object_new_uint64(cpu));
}

void print_json(const struct printer *printer, size_t rows)
{
    const struct table *table = &printer->table;
    CLEANUP(json_object_putp) json_object *root = json_object_new_object();

    json_add_real(root, "time", "%.3f", (double)table->frame->wall_ns * SECONDS_PER_NS);
    json_add_real(root, "seconds", "%.6f", frame_seconds(table->frame));
    json_add_text(root, "by", top_scope_names[table->query.scope]);
    json_add_text(root, "source", printer->agent ? "agent" : "local");

    json_object *items = json_add_array(root, "rows");

    for (size_t i = 0; i < rows; i++)
        add_row(json_add_item(items), table, table->order.items[i]);
    add_tally(json_add_object(root, "total"), table->frame, tally_in(table->total));
    add_machine_wide(root, table->frame);
    if (printer->settings->command)
        json_add_number(root, "exit_status", printer->exit_status);
    json_print_line(printer->out, root);
}
