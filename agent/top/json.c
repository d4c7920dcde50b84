#include <json-c/json.h>
#include <math.h>

#include "base/clock.h"
#include "top/print.h"

static struct json_object *new_real(double value, int digits)
{
    char text[32];

    snprintf(text, sizeof(text), "%.*g", digits, value);
    return json_object_new_double_s(value, text);
}

static struct json_object *row_object(const struct frame *frame, const struct frame_row *row)
{
    static const char *const id_labels[] = {"pid", "pid", NULL, NULL, "cpu"};
    static const char *const name_labels[] = {"comm", "comm", "comm", "cgroup", "state"};
    struct json_object *object = json_object_new_object();
    struct json_object *counts = json_object_new_object(), *ratios = json_object_new_object();

    if (id_labels[frame->scope])
        json_object_object_add(object, id_labels[frame->scope], json_object_new_uint64(row->id));
    if (frame->scope == BY_THREAD)
        json_object_object_add(object, "tid", json_object_new_uint64(row->tid));
    json_object_object_add(object, name_labels[frame->scope], json_object_new_string(row->name));
    for (size_t i = 0; i < frame->column_count; i++)
        if (frame->columns[i].counted)
            json_object_object_add(counts, frame->columns[i].name,
                                   frame->columns[i].scale == 1
                                       ? json_object_new_uint64(row->counts[i])
                                       : new_real(frame_value(frame, row, i), 15));
    for (size_t i = 0; i < frame->ratio_count; i++)
        if (!isnan(frame_ratio(frame, row, i)))
            json_object_object_add(ratios, frame->ratios[i].name,
                                   new_real(frame_ratio(frame, row, i), 6));
    json_object_object_add(object, "counts", counts);
    json_object_object_add(object, "ratios", ratios);
    return object;
}

void print_json(FILE *out, const struct frame *frame, uint64_t limit)
{
    uint64_t printed = 0;

    fprintf(out, "{\"time\":%.3f,\"seconds\":%.6f,\"by\":\"%s\",\"rows\":[",
            (double)clock_read_ns(CLOCK_REALTIME) * SECONDS_PER_NS,
            (double)frame->span_ns * SECONDS_PER_NS, frame_scope_names[frame->scope]);
    for (const struct frame_row *row = frame->rows; row && (!limit || printed < limit);
         row = row->hh.next) {
        struct json_object *object = row_object(frame, row);

        fprintf(out, "%s%s", printed++ ? "," : "",
                json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE));
        json_object_put(object);
    }
    fputs("]}\n", out);
}
