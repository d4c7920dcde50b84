#include <math.h>

#include "top/print.h"
#include "top/script_text.h"

/* A spreadsheet takes a cell that starts with one of = + - @ for a formula, quoted or not, and in
 * many countries it starts a new cell at a semicolon. An apostrophe makes the cell text. */
static void print_name(FILE *out, const char *name)
{
    fputc('"', out);
    for (const char *at = name; *at; at++) {
        const char *first = at + strspn(at, " \"");

        if ((at == name || at[-1] == ';' || at[-1] == ',') && *first && strchr("=+-@", *first))
            fputc('\'', out);
        if (*at == '"')
            fputc('"', out);
        fputc((unsigned char)*at < ' ' ? '?' : *at, out);
    }
    fputc('"', out);
}

static void print_header(FILE *out, const struct frame *frame, enum top_scope scope)
{
    fputs("time,seconds", out);
    if (scope_labels[scope].id)
        fprintf(out, ",%s%s", scope_labels[scope].id, scope == BY_THREAD ? ",tid" : "");
    fprintf(out, ",%s", scope_labels[scope].name);
    if (scope != BY_CPU)
        fputs(scope <= BY_THREAD ? ",started,ended" : ",processes", out);
    for (size_t i = 0; i < frame->column_count; i++)
        if (frame->columns[i].available)
            fprintf(out, ",%s", frame->columns[i].name);
    for (size_t i = 0; i < frame->ratio_count; i++)
        if (frame_has_ratio(frame, i))
            fprintf(out, ",%s", frame->ratios[i].name);
    fputc('\n', out);
}

/* The header stands, though an agent's events may change. What is no longer counted is empty. */
static void print_figures(FILE *out, const struct frame *header, const struct frame *frame,
                          const struct tally *tally)
{
    for (size_t i = 0; i < header->column_count; i++) {
        if (!header->columns[i].available)
            continue;
        fputc(',', out);
        for (size_t j = 0; j < frame->column_count; j++)
            if (strcmp(header->columns[i].name, frame->columns[j].name) == 0 &&
                !isnan(tally_value(frame, tally, j)))
                fputs(count_digits(frame, tally, j).text, out);
    }
    for (size_t i = 0; i < header->ratio_count; i++) {
        if (!frame_has_ratio(header, i))
            continue;
        fputc(',', out);
        for (size_t j = 0; j < frame->ratio_count; j++)
            if (strcmp(header->ratios[i].name, frame->ratios[j].name) == 0 &&
                !isnan(tally_ratio(frame, tally, j)))
                fprintf(out, "%.6g", tally_ratio(frame, tally, j));
    }
}

void print_csv(struct printer *printer, size_t rows)
{
    const struct table *table = &printer->table;
    enum top_scope scope = table->query.scope;
    FILE *out = printer->out;
    char times[64];

    if (!printer->printed) {
        printer->header = *table->frame;
        print_header(out, &printer->header, scope);
    }
    snprintf(times, sizeof(times), "%.3f,%.6f,", (double)table->frame->wall_ns * SECONDS_PER_NS,
             frame_seconds(table->frame));
    for (size_t i = 0; i < rows; i++) {
        const struct row *row = table->order.items[i];

        fputs(times, out);
        if (scope_labels[scope].id)
            fprintf(out, "%u,", row->subject->id.number);
        if (scope == BY_THREAD)
            fprintf(out, "%u,", row->subject->id.tid);
        print_name(out, row->subject->name);
        if (scope <= BY_THREAD)
            fprintf(out, ",%d,%d", !!(row->life & TASK_STARTED), !!(row->life & TASK_ENDED));
        else if (scope != BY_CPU)
            fprintf(out, ",%u", row->tally->processes);
        print_figures(out, &printer->header, table->frame, row->tally);
        fputc('\n', out);
    }
}
