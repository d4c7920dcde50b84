/* The table of functions, with the events of --with and their ratios. */
#include <inttypes.h>
#include <uniwidth.h>

#include "base/cleanup.h"
#include "base/vector.h"
#include "event/ratio.h"
#include "profile/report.h"

constexpr int NUMBER_WIDTH = 8;
constexpr int FILE_WIDTH_LIMIT = 32;

struct row {
    struct sample_counts self, total; /* without and with its callees */
    const struct stack *last;         /* to count in `total`, which recursion must not do twice */
    const char *process;
    const struct function *function;
};

struct table {
    const struct profile_plan *plan;
    VECTOR(struct row) rows;
    struct sample_counts sum;
    struct ratio ratios[RATIO_LIMIT];
    size_t ratio_count;
    int process_width, file_width;
};

struct amount amount_of(const struct event *event, uint64_t count)
{
    const char *suffix = "kMGTPE";
    double value = (double)count / 1e3;
    struct amount amount;

    while (value >= 1e3) {
        value /= 1e3;
        suffix++;
    }
    if (event->kind == EVENT_CLOCK)
        snprintf(amount.text, sizeof(amount.text), "%.3fs", (double)count / 1e9);
    else if (count < 1000000)
        snprintf(amount.text, sizeof(amount.text), "%" PRIu64, count);
    else
        snprintf(amount.text, sizeof(amount.text), "%.2f%c", value, *suffix);
    return amount;
}

static int compare_processes(const void *left, const void *right)
{
    return strcmp((*(const struct stack *const *)left)->process,
                  (*(const struct stack *const *)right)->process);
}

/* `slots` has each function's latest row, plus one. Rows before `first` are another process's. */
static void add_stack(struct table *table, const struct stack *stack, size_t *slots, size_t first)
{
    counts_add(&table->sum, &stack->counts);
    for (uint32_t i = 0; i < stack->depth; i++) {
        const struct function *function = stack->places[i]->function;

        if (slots[function->index] <= first) {
            *vector_extend(&table->rows, 1) =
                (struct row){.process = stack->process, .function = function};
            slots[function->index] = table->rows.count;
        }

        struct row *row = &table->rows.items[slots[function->index] - 1];

        if (i == 0)
            counts_add(&row->self, &stack->counts);
        if (row->last != stack)
            counts_add(&row->total, &stack->counts);
        row->last = stack;
    }
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;

    if (a->self.weight != b->self.weight)
        return a->self.weight > b->self.weight ? -1 : 1;
    if (a->total.weight != b->total.weight)
        return a->total.weight > b->total.weight ? -1 : 1;
    return strcmp(a->function->name, b->function->name) ?: strcmp(a->process, b->process);
}

static void fill(struct table *table, const struct profile *profile)
{
    CLEANUP(freep) size_t *slots = memory_new(HASH_COUNT(profile->functions), sizeof(*slots));
    CLEANUP(freep)
    const struct stack **stacks = memory_new(HASH_COUNT(profile->stacks), sizeof(*stacks));
    size_t count = 0;

    for (const struct stack *stack = profile->stacks; stack; stack = stack->hh.next)
        stacks[count++] = stack;
    qsort(stacks, count, sizeof(*stacks), compare_processes);
    for (size_t i = 0, first = 0; i < count; i++) {
        if (i > 0 && compare_processes(&stacks[i - 1], &stacks[i]) != 0)
            first = table->rows.count;
        add_stack(table, stacks[i], slots, first);
    }
    if (table->rows.count)
        qsort(table->rows.items, table->rows.count, sizeof(struct row), compare_rows);
}

static void find_ratios(struct table *table)
{
    const char *names[1 + WITH_LIMIT];

    for (uint32_t i = 0; i < table->plan->event_count; i++) {
        const struct event *event = table->plan->events[i];

        names[i] = event->kind == EVENT_CLOCK ? "cpu_seconds" : event->name;
    }
    table->ratio_count = ratios_find(names, table->plan->event_count, table->ratios);
}

static int columns_of(const char *text)
{
    return u8_strwidth((const uint8_t *)text, "UTF-8");
}

static void write_left(const char *text, int width, FILE *out)
{
    fprintf(out, "  %s%*s", text, MAX(width - columns_of(text), 0), "");
}

static void write_under(const char *heading, const char *text, FILE *out)
{
    fprintf(out, "  %*s", MAX((int)strlen(heading), NUMBER_WIDTH), text);
}

static void write_heading(const struct table *table, FILE *out)
{
    fprintf(out, "  SELF%s   SAMPLES", table->plan->stacks ? "   TOTAL" : "");
    for (uint32_t i = 0; i < table->plan->event_count; i++) {
        write_under("", table->plan->events[i]->spec, out);
        if (i > 0 && table->plan->stacks)
            write_under("", "+CALLEES", out);
    }
    for (size_t i = 0; i < table->ratio_count; i++)
        write_under("", table->ratios[i].heading, out);
    write_left("PROCESS", table->process_width, out);
    write_left("FILE", table->file_width, out);
    fputs("  MODE    FUNCTION\n", out);
}

/* Both counts of a ratio come from the same windows, which the sum of periods does not. */
static void write_ratio(const struct table *table, const struct ratio *ratio,
                        const struct window *window, FILE *out)
{
    const struct event *const *events = table->plan->events;
    double above = (double)window->events[ratio->numerator] * events[ratio->numerator]->scale;
    double below = (double)window->events[ratio->denominator] * events[ratio->denominator]->scale;
    char text[32] = "-";

    if (below > 0)
        snprintf(text, sizeof(text), ratio->share ? "%.1f" : "%.2f",
                 (ratio->share ? 100 : 1) * ratio->factor * above / below);
    write_under(ratio->heading, text, out);
}

static void write_row(const struct table *table, const struct row *row, FILE *out)
{
    fprintf(out, "%5.1f%%", percent_of(row->self.weight, table->sum.weight));
    if (table->plan->stacks)
        fprintf(out, "  %5.1f%%", percent_of(row->total.weight, table->sum.weight));
    fprintf(out, "  %8llu", row->self.samples);
    for (uint32_t i = 0; i < table->plan->event_count; i++) {
        const struct event *event = table->plan->events[i];

        write_under(event->spec, amount_of(event, count_of(&row->self, i)).text, out);
        if (i > 0 && table->plan->stacks)
            write_under("+CALLEES", amount_of(event, count_of(&row->total, i)).text, out);
    }
    for (size_t i = 0; i < table->ratio_count; i++)
        write_ratio(table, &table->ratios[i], &row->self.window, out);
    write_left(row->process, table->process_width, out);
    write_left(row->function->file[0] ? basename(row->function->file) : "-", table->file_width,
               out);
    fprintf(out, "  %-6s  %s\n", row->function->kernel ? "kernel" : "user", row->function->name);
}

void profile_write_table(const struct profile_report *report, FILE *out)
{
    struct table table = {report->plan, .process_width = sizeof("PROCESS") - 1,
                          .file_width = sizeof("FILE") - 1};

    fill(&table, report->profile);
    find_ratios(&table);

    size_t shown = MIN(table.rows.count, report->row_limit ?: SIZE_MAX);

    for (const struct row *row = table.rows.items; row < table.rows.items + shown; row++) {
        int file_width = MIN(columns_of(basename(row->function->file)), FILE_WIDTH_LIMIT);

        table.process_width = MAX(table.process_width, columns_of(row->process));
        table.file_width = MAX(table.file_width, file_width);
    }
    write_heading(&table, out);
    for (size_t i = 0; i < shown; i++)
        write_row(&table, &table.rows.items[i], out);
    if (shown < table.rows.count)
        fprintf(out, "(%zu more; --limit 0 shows all)\n", table.rows.count - shown);
    free(table.rows.items);
    if (report->plan->branches)
        profile_write_edges(report, out);
}
