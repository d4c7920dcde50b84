/* What ? shows: the columns that are on the screen, the marks and the keys. */
#include <sys/param.h>

#include "top/live/screen.h"
#include "top/live/terminal.h"

constexpr int TERM_WIDTH = 14;
constexpr int MOST_WIDTH = 110;

struct topic {
    const char *term, *text;
};

/* By a field's name, or else by a part of it. */
static const struct topic readings[] = {
    {"pid", "Process id; 0 if it is outside the counting pid namespace."},
    {"tid", "Thread id."},
    {"id", "The CPU's number."},
    {"comm",
     "The name that it had while it ran. After an exec, a process has a row for each name."},
    {"cgroup", "Its figures include those of the cgroups below it."},
    {"state", "Whether the row is the CPU's busy time or its idle time."},
    {"processes", "Processes that ran, each counted where it was last seen."},
    {"cpu_seconds", "Time on a CPU; 100 is one whole CPU."},
    {"wait_seconds", "Time runnable but kept off the CPU; 100 is one thread always waiting. If it "
                     "is high, the CPUs are oversubscribed or a quota is throttling."},
    {"context_switches", "Times it left a CPU. Tens of thousands a second point to lock contention "
                         "or to tiny reads and writes."},
    {"page_faults", "Page faults, minor and major. A steady stream means that memory is being "
                    "mapped or touched for the first time, or paged in."},
    {"ipc", "Below about 1, the CPU mostly waits, usually for memory; above about 2, it is busy "
            "computing. A fall with the same work suggests a noisy neighbour."},
    {"ghz", "Below the nominal rate, the CPU is saving power or too hot."},
    {"mpki", "Below 1 is rarely a problem; above 10 usually limits speed."},
    {"miss_share", "Judge it with the number of misses: a large share of few costs little."},
    {"stall_share", "Front-end stalls wait for instructions; back-end stalls, for data or units."},
};

static const struct topic marks[] = {
    {"+  -  *", "Before a name: it started, ended, or did both within the frame."},
    {"xN", "In place of an id: N brief tasks of that name. Enter lists them."},
    {"~", "An estimate: events took turns on the counters, were sampled to keep the cost "
          "down, or were counted on only some of the CPUs that it ran on."},
    {"-", "Nothing to divide by, not counted there, or never sampled."},
    {"Sparkline",
     "The selected row's latest frames, scaled to their peak; blank where it did not run."},
};

static const struct topic keys[] = {
    {"Tab", "Next scope: process, thread, comm, cgroup, cpu. Shift-Tab goes back."},
    {"Enter  Esc", "Open a cgroup's or a name's processes, or a process's threads; go back."},
    {"<  >  R", "Sort by the column to the left or right; reverse."},
    {"/", "Filter by a part of the name, or by id."},
    {"i", "Show idle rows: those that ran in the last 60 frames, and the CPUs' idle time."},
    {"Z", "Pause. The frame stays, and the other keys still work on it."},
    {"+  -", "Longer or shorter frames."},
    {"Arrows", "Select a row; left and right scroll the columns. Also PgUp, PgDn, Home, End."},
    {"q", "Quit."},
};

/* Lines are numbered from the top of the text, and only those in the window are drawn. */
struct page {
    int first, rows, next;
};

static void put(struct page *page, struct line *line, enum style style)
{
    int y = page->next++ - page->first;

    if (y >= 0 && y < page->rows)
        terminal_draw(y, line, style);
    line_clear(line);
}

static void put_title(struct page *page, const char *title)
{
    struct line line = {};

    page->next += page->next > 0;
    line_add(&line, title);
    put(page, &line, STYLE_STRONG);
}

static void put_topic(struct page *page, const char *term, const char *text)
{
    int width = MIN(terminal_width(), MOST_WIDTH), indent = MIN(TERM_WIDTH, width / 4);
    struct line line = {};

    line_format(&line, " %s", term);
    for (int length; *text; text += length + (text[length] == ' ')) {
        length = (int)strcspn(text, " ");
        if (line.width > indent && line.width + 1 + length > width)
            put(page, &line, STYLE_PLAIN);
        line_pad_to(&line, indent);
        line_format(&line, " %.*s", length, text);
    }
    put(page, &line, STYLE_PLAIN);
}

static const char *reading_of(const struct field *field)
{
    for (size_t i = 0; i < ARRAY_SIZE(readings); i++)
        if (strcmp(field->name, readings[i].term) == 0 ||
            (field->kind == FIELD_RATIO && strstr(field->name, readings[i].term)))
            return readings[i].text;
    return "";
}

static void put_field(struct page *page, const struct frame *frame, const struct field *field)
{
    struct line text = {};

    if (field->kind == FIELD_COUNT && field->index >= COLUMN_FIRST_EVENT)
        line_format(&text, "The event %s, per second.", frame->columns[field->index].spec);
    else if (field->kind == FIELD_RATIO)
        line_format(&text, "%s. %s", frame->ratios[field->index].help, reading_of(field));
    else
        line_add(&text, reading_of(field));
    put_topic(page, field->heading, text.text);
}

static int put_all(const struct view *view, struct page page)
{
    put_title(&page, "Columns");
    for (size_t i = 0; i < view->fields.count; i++)
        put_field(&page, view->table.frame, &view->fields.items[i]);
    put_title(&page, "Keys");
    for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
        put_topic(&page, keys[i].term, keys[i].text);
    put_title(&page, "Marks");
    for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
        put_topic(&page, marks[i].term, marks[i].text);
    return page.next;
}

void screen_draw_help(struct view *view)
{
    int rows = MAX(terminal_height() - 1, 1), last = MAX(put_all(view, (struct page){}) - rows, 0);
    struct line line = {};

    view->page_rows = rows;
    view->help_line = MIN(view->help_line, last);
    put_all(view, (struct page){view->help_line, rows, 0});
    line_format(&line, "%sEsc goes back",
                view->help_line < last ? "Down or Space shows more  " : "");
    terminal_draw(rows, &line, STYLE_HEADING);
}
