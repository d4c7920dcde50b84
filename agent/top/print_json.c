#include <inttypes.h>
#include <json-c/json.h>
#include <math.h>

#include "top/print.h"
#include "top/script_text.h"

static void print_string(FILE *out, const char *text)
{
    json_object *string = json_object_new_string(text);

    if (!string)
        memory_exhausted();
    fputs(json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE), out);
    json_object_put(string);
}

/* The names of counts and ratios are identifiers, and need no escapes. */
static void print_key(FILE *out, bool *first, const char *name)
{
    fputs(*first ? "\"" : ",\"", out);
    fputs(name, out);
    fputs("\":", out);
    *first = false;
}

static void print_tally(FILE *out, const struct frame *frame, const struct tally *tally)
{
    bool first = true;

    fputs("\"counts\":{", out);
    for (size_t i = 0; i < frame->column_count; i++) {
        if (isnan(tally_value(frame, tally, i)))
            continue;
        print_key(out, &first, frame->columns[i].name);
        print_count(out, frame, tally, i);
    }
    fputs("},\"ratios\":{", out);
    first = true;
    for (size_t i = 0; i < frame->ratio_count; i++) {
        if (isnan(tally_ratio(frame, tally, i)))
            continue;
        print_key(out, &first, frame->ratios[i].name);
        fprintf(out, "%.6g", tally_ratio(frame, tally, i));
    }
    fputs("}}", out);
}

static void print_row(FILE *out, const struct table *table, const struct row *row)
{
    enum top_scope scope = table->query.scope;

    fputc('{', out);
    if (scope_labels[scope].id)
        fprintf(out, "\"%s\":%u,", scope_labels[scope].id, row->subject->id.number);
    if (scope == BY_THREAD)
        fprintf(out, "\"tid\":%u,", row->subject->id.tid);
    print_key(out, &(bool){true}, scope_labels[scope].name);
    print_string(out, row->subject->name);
    if (!scope_labels[scope].id)
        fprintf(out, ",\"processes\":%u", row->tally->processes);
    fputs(row->life & TASK_STARTED ? ",\"started\":true" : "", out);
    fputs(row->life & TASK_ENDED ? ",\"ended\":true," : ",", out);
    print_tally(out, table->frame, row->tally);
}

static void print_machine_wide(FILE *out, const struct frame *frame)
{
    bool first = true;

    fputs(",\"uncore\":{", out);
    for (size_t i = 0; i < frame->uncore_count; i++) {
        if (!frame->uncore[i].whole)
            continue;
        print_key(out, &first, frame->uncore[i].name);
        fprintf(out, "%.15g", frame->uncore[i].value);
    }
    fputs("},\"lost\":{", out);
    first = true;
    for (size_t i = 0; i < LOSS_REASON_COUNT; i++) {
        if (!frame->lost[i])
            continue;
        print_key(out, &first, loss_reason_names[i]);
        fprintf(out, "%" PRIu64, frame->lost[i]);
    }
    fputs("},\"unwatched_cpus\":[", out);
    first = true;
    cpu_list_for_each (cpu, &frame->unwatched) {
        fprintf(out, "%s%u", first ? "" : ",", cpu);
        first = false;
    }
    fputc(']', out);
}

void print_json(const struct printer *printer, size_t rows)
{
    const struct table *table = &printer->table;
    FILE *out = printer->out;

    fprintf(out, "{\"time\":%.3f,\"seconds\":%.6f,\"by\":\"%s\",\"source\":\"%s\",\"rows\":[",
            print_wall_time(table->frame), frame_seconds(table->frame),
            top_scope_names[table->query.scope], printer->agent ? "agent" : "local");
    for (size_t i = 0; i < rows; i++) {
        fputs(i ? "," : "", out);
        print_row(out, table, table->order.items[i]);
    }
    fputs("],\"total\":{", out);
    print_tally(out, table->frame, tally_in(table->total));
    print_machine_wide(out, table->frame);
    if (printer->settings->command)
        fprintf(out, ",\"exit_status\":%d", printer->exit_status);
    fputs("}\n", out);
}
