#include <ctype.h>
#include <math.h>
#include <sys/param.h>

#include "top/print.h"

enum {
    CELL_WIDTH = 8
};

static const char *heading(const struct frame *frame, size_t column)
{
    static const char *const built_in[] = {"CPU%", "WAIT%", "EST%", "SWITCHES", "FAULTS"};

    return column < COLUMN_FIRST_EVENT ? built_in[column] : frame->columns[column].name;
}

static int width_of(const char *text)
{
    return MAX(CELL_WIDTH, (int)strlen(text));
}

static bool is_shown(const struct frame *frame, size_t column)
{
    if (column != COLUMN_ESTIMATED_TIME)
        return frame->columns[column].counted;
    for (const struct frame_row *row = frame->rows; row; row = row->hh.next)
        if (row->counts[column])
            return true;
    return false;
}

static void print_count(FILE *out, const struct frame *frame, const struct frame_row *row,
                        size_t column)
{
    int width = width_of(heading(frame, column));
    double value = frame_value(frame, row, column);
    const char *prefix = " kMGTPE";

    if (column <= COLUMN_ESTIMATED_TIME) {
        fprintf(out, " %*.1f", width, 100 * (double)row->counts[column] / (double)frame->span_ns);
        return;
    }
    for (; value >= 999.5; value /= 1000)
        prefix++;
    if (*prefix == ' ')
        fprintf(out, " %*.3g", width, value);
    else
        fprintf(out, " %*.3g%c", width - 1, value, *prefix);
}

static void print_line(FILE *out, const struct frame *frame, const struct frame_row *row,
                       const bool *shown)
{
    static const char *const id_headings[] = {"PID", "PID", NULL, NULL, "CPU"};
    static const char *const name_headings[] = {"COMM", "COMM", "COMM", "CGROUP", "STATE"};

    if (id_headings[frame->scope])
        row ? fprintf(out, "%7u", row->id) : fprintf(out, "%7s", id_headings[frame->scope]);
    if (frame->scope == BY_THREAD)
        row ? fprintf(out, " %7u", row->tid) : fprintf(out, " %7s", "TID");
    for (size_t i = 0; i < frame->column_count; i++) {
        if (shown[i] && row)
            print_count(out, frame, row, i);
        else if (shown[i])
            fprintf(out, " %*s", CELL_WIDTH, heading(frame, i));
    }
    for (size_t i = 0; i < frame->ratio_count; i++) {
        const struct ratio *ratio = &frame->ratios[i];
        double value = row ? frame_ratio(frame, row, i) : NAN;

        if (isnan(value))
            fprintf(out, " %*s", width_of(ratio->heading), row ? "-" : ratio->heading);
        else
            fprintf(out, " %*.2f", width_of(ratio->heading), ratio->share ? 100 * value : value);
    }
    fputs("  ", out);
    for (const char *name = row ? row->name : name_headings[frame->scope]; *name; name++)
        fputc(iscntrl((unsigned char)*name) ? '?' : *name, out);
    fputc('\n', out);
}

void print_table(FILE *out, const struct frame *frame, uint64_t limit)
{
    bool shown[COLUMN_LIMIT];
    uint64_t printed = 0;

    for (size_t i = 0; i < frame->column_count; i++)
        shown[i] = is_shown(frame, i);
    print_line(out, frame, NULL, shown);
    for (const struct frame_row *row = frame->rows; row && (!limit || printed++ < limit);
         row = row->hh.next)
        print_line(out, frame, row, shown);
}
