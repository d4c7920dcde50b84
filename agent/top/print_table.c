#include <sys/ioctl.h>
#include <sys/param.h>

#include "top/layout.h"
#include "top/print.h"
#include "top/summary.h"

constexpr int USUAL_ROWS = 20;
constexpr int LEAST_ROWS = 5;
constexpr int OTHER_LINES =
    7; /* the gap, the headings, the sums, the notes and the shell's prompt */

static struct winsize terminal_size(FILE *out)
{
    const char *columns = getenv("COLUMNS");
    long wanted = columns ? strtol(columns, nullptr, 10) : 0;
    struct winsize size = {};

    ioctl(fileno(out), TIOCGWINSZ, &size);
    if (wanted > 0 && wanted <= USHRT_MAX)
        size.ws_col = (unsigned short)wanted;
    return size;
}

static void print_line(FILE *out, struct line *line, int width)
{
    line_trim(line, width);
    fprintf(out, "%s\n", line->text);
}

static void print_summary(FILE *out, struct summary *summary)
{
    summary_break(summary);
    for (int i = 0; i < summary->count; i++)
        print_line(out, &summary->lines[i], summary->width);
}

static void describe_command(const struct printer *printer, struct summary *summary)
{
    const struct frame *frame = printer->table.frame;
    struct line words = {};

    for (char **word = printer->settings->command; *word; word++)
        line_format(&words, "%s%s", words.length ? " " : "", *word);
    summary_add(summary, "Command: %s", words.text);
    summary_break(summary);
    summary_add_machine(summary, frame, nullptr);
    summary_add(summary, "Exit status %d", printer->exit_status);
    summary_add(summary, "%u process%s", frame->processes, frame->processes == 1 ? "" : "es");
    summary_add(summary, "%.2f CPUs busy on average",
                (double)tally_in(printer->table.total)->counts[COLUMN_CPU_TIME] /
                    (double)frame->span_ns);
    summary_add_uncore(summary, frame, true);
    summary_break(summary);
    if (printer->left_running)
        summary_add(summary, "Some descendants are still running; they are counted up to now");
    summary_add_warnings(summary, frame);
}

static size_t count_rows(const struct printer *printer, int height, int summary_lines)
{
    const struct top_settings *settings = printer->settings;
    size_t limit =
        height ? (size_t)MAX(height - summary_lines - OTHER_LINES, LEAST_ROWS) : USUAL_ROWS;

    if (settings->limit != NOT_GIVEN)
        limit = settings->limit ?: SIZE_MAX;
    else if (settings->scope == BY_CPU || (settings->command && !height))
        limit = SIZE_MAX;
    return MIN(limit, printer->table.order.count);
}

static void print_rest(const struct printer *printer, const struct layout *layout, size_t rows,
                       int width)
{
    const struct table *table = &printer->table;
    struct tally_room rest = {};
    struct line line;
    char label[32];

    for (size_t i = rows; i < table->order.count; i++)
        if (!table->order.items[i]->entry->cpu_idle)
            tally_add(table->frame, tally_in(rest), table->order.items[i]->tally);
    snprintf(label, sizeof(label), "(%zu more)", table->order.count - rows);
    layout_sum(layout, label, tally_in(rest), &line);
    /* Subtotals cannot be added up. */
    if (table->query.tree)
        line_trim(&line, (int)strlen(label));
    print_line(printer->out, &line, width);
}

static void explain_marks(const struct printer *printer, const struct layout *layout, size_t rows,
                          struct summary *notes)
{
    const struct table *table = &printer->table;
    bool lives[TASK_BRIEF + 1] = {false}, folded = false, estimated = false;

    for (size_t i = 0; i < rows; i++) {
        lives[table->order.items[i]->life] = true;
        folded |= table->order.items[i]->folded > 0;
    }
    for (size_t i = 0; i < layout->count; i++)
        estimated |=
            field_is_estimate(layout->placed[i].field, table->frame, tally_in(table->total));
    if (lives[TASK_STARTED])
        summary_add(notes, "+ started");
    if (lives[TASK_ENDED])
        summary_add(notes, "- ended");
    if (lives[TASK_BRIEF])
        summary_add(notes, "* started and ended%s",
                    folded ? GLYPH(" (×N of them)", " (xN of them)") : "");
    if (estimated)
        summary_add(notes, "~ estimated");
    if (layout->left_out)
        summary_add(notes, "%zu more column%s in a wider window", layout->left_out,
                    layout->left_out == 1 ? "" : "s");
}

void print_table(const struct printer *printer)
{
    const struct table *table = &printer->table;
    FILE *out = printer->out;
    struct winsize size = terminal_size(out);
    int width = size.ws_col ?: ANY_WIDTH;
    CLEANUP(freep) struct summary *summary = memory_new(1, sizeof(*summary));
    struct layout layout;
    struct line line;

    if (printer->printed || (printer->settings->command && !printer->settings->output))
        fputc('\n', out);
    summary_begin(summary, width);
    if (printer->settings->command)
        describe_command(printer, summary);
    else
        summary_add_all(summary, table->frame, printer->agent, &printer->settings->choice);
    print_summary(out, summary);
    fputc('\n', out);

    size_t rows = count_rows(printer, size.ws_row, summary->count);

    layout_make(&layout, table, &printer->fields,
                &(struct layout_request){.width = width, .rows = rows, .kept = printer->sort});
    layout_headings(&layout, &line);
    print_line(out, &line, width);
    for (size_t i = 0; i < rows; i++) {
        layout_row(&layout, table->order.items[i], &line);
        print_line(out, &line, width);
    }
    if (rows < table->order.count)
        print_rest(printer, &layout, rows, width);
    if (printer->settings->command) {
        layout_sum(&layout, "Total", tally_in(table->total), &line);
        print_line(out, &line, width);
    }
    summary_begin(summary, width);
    if (!rows)
        summary_add(summary, "Nothing that was asked for ran%s.",
                    cpu_list_count(&table->frame->unwatched) ? " on the watched CPUs" : "");
    else
        explain_marks(printer, &layout, rows, summary);
    print_summary(out, summary);
}
