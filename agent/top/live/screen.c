#include "top/live/screen.h"

#include <sys/param.h>

#include "top/layout.h"
#include "top/live/terminal.h"
#include "top/summary.h"

/* The least heights at which these parts appear. A small window gives its lines to the rows. */
constexpr int HEIGHT_FOR_HEADINGS = 2;
constexpr int HEIGHT_FOR_KEYS = 5;
constexpr int HEIGHT_FOR_PLACE = 7;
constexpr int HEIGHT_FOR_SELECTION = 12;

constexpr int TABS_WIDTH = 38;
constexpr int STATE_EDGE = 80; /* any further right, and PAUSED would be overlooked */

static int draw_summary(struct view *view)
{
    static struct summary summary;
    const struct frame *frame = view->table.frame;
    int room = MAX(0, terminal_height() - HEIGHT_FOR_PLACE) / 3;

    summary_begin(&summary, terminal_width());
    if (view->source->lost_ns) {
        summary_add(&summary, "The agent has gone; waiting for it to return");
        summary_break(&summary);
    } else if (frame->span_ns) {
        summary_add_all(&summary, frame, view->source->agent, &view->settings->choice);
    }
    /* It never shrinks, or the table would jump whenever a warning came and went. */
    view->summary_lines = MIN(MAX(view->summary_lines, summary.count), room);
    for (int y = 0; y < MIN(summary.count, room); y++)
        terminal_draw(y, &summary.lines[y],
                      y < summary.first_warning ? STYLE_PLAIN : STYLE_WARNING);
    return view->summary_lines;
}

static void add_state(struct line *line, const struct view *view)
{
    if (view->source->discarding)
        line_add(line, "PAUSED  ");
    if (view->idle)
        line_add(line, "+idle  ");
    line_format(line, "by %s%s", view->sorted_by->heading,
                (view->sorted_by->kind <= FIELD_NAME) == view->reverse ? GLYPH("↓", " v")
                                                                       : GLYPH("↑", " ^"));
    line_format(line, "  every %gs", (double)view->source->delay_ns * SECONDS_PER_NS);
}

/* The scopes as tabs, or the way down to here; then the order and the pace. */
static void draw_place(const struct view *view, int y)
{
    const struct subject *within = view->level->within;
    struct line line = {}, state = {};
    int chosen_x = 0, chosen_width = 0;

    add_state(&state, view);

    int room = terminal_width() - state.width - 1;
    bool tabs = !within && room >= TABS_WIDTH;

    for (enum top_scope scope = 0; scope < TOP_SCOPE_COUNT; scope++)
        if (scope == view->level->scope) {
            chosen_x = line.width;
            line_format(&line, "[%s]", top_scope_names[scope]);
            chosen_width = line.width - chosen_x;
        } else if (tabs) {
            line_format(&line, " %s ", top_scope_names[scope]);
        }
    if (within) {
        line_format(&line, " in %s ", top_scope_names[within->scope]);
        if (within->scope == BY_PROCESS)
            line_format(&line, "%u ", within->id.number);
        line_add_ends(&line, within->name, room - line.width);
    }
    line_add(&line, " ");
    line_add_right(&line, state.text, MIN(terminal_width(), STATE_EDGE) - line.width);
    terminal_draw(y, &line, STYLE_PLAIN);
    terminal_restyle(y, chosen_x, chosen_width, STYLE_STRONG);
    if (view->source->discarding)
        terminal_restyle(y, line.width - state.width, (int)strlen("PAUSED"), STYLE_WARNING);
}

static void draw_headings(const struct view *view, const struct layout *layout, int y)
{
    struct line line;

    layout_headings(layout, &line);
    terminal_draw(y, &line, STYLE_HEADING);
    for (size_t i = 0; i < layout->count; i++)
        if (layout->placed[i].field == view->sorted_by)
            terminal_restyle(y, layout->placed[i].x, layout->placed[i].width, STYLE_CHOSEN);
}

static void draw_rows(struct view *view, const struct layout *layout, int top)
{
    struct level *level = view->level;
    size_t page = (size_t)view->page_rows;
    struct line line;

    level->first_shown = MIN(level->first_shown, view->row_count - MIN(page, view->row_count));
    level->first_shown = MIN(level->first_shown, level->selected);
    if (level->selected >= level->first_shown + page)
        level->first_shown = level->selected + 1 - page;
    for (size_t i = level->first_shown; i < MIN(view->row_count, level->first_shown + page); i++) {
        const struct row *row = view->table.order.items[i];
        bool idle = row->entry->cpu_idle || !(row->tally->marks & MARK_RAN);
        int y = top + (int)(i - level->first_shown);

        layout_row(layout, row, &line);
        terminal_draw(y, &line,
                      i == level->selected ? STYLE_CHOSEN
                      : idle               ? STYLE_FAINT
                                           : STYLE_PLAIN);
        if (layout->bar_width && i != level->selected)
            terminal_restyle(y, layout->bar_x + 1, layout->bar_width - 2, STYLE_GRAPH);
    }
    if (view->row_count)
        return;
    line_clear(&line);
    line_add(&line, !view->table.frame->span_ns ? "Measuring..."
                    : level->filter[0]          ? "No row matches the filter. Esc clears it."
                    : cpu_list_count(&view->table.frame->unwatched)
                        ? "Nothing here ran on the watched CPUs. i shows idle rows."
                        : "Nothing here ran in this frame. i shows idle rows.");
    terminal_draw(top, &line, STYLE_PLAIN);
}

static void draw_selection(const struct view *view, int y)
{
    const struct row *row = view_selected_row(view);
    struct line line = {};

    if (!row)
        return;

    const struct subject *subject = row->subject;

    if (subject->scope == BY_CPU)
        line_format(&line, "CPU %u ", subject->id.number);
    else if (subject->scope <= BY_THREAD)
        line_format(&line, "%u ",
                    subject->scope == BY_THREAD ? subject->id.tid : subject->id.number);
    line_add_ends(&line, subject->name, terminal_width() - line.width);
    if (subject->scope == BY_THREAD)
        line_format(&line, " of %u %s", subject->id.number, row->entry->key.process_name);
    if (row->folded)
        line_format(&line, ": %u that started and ended in this frame", row->folded);
    if (subject->scope <= BY_THREAD && row->entry->process) {
        line_format(&line, ", user %s, cgroup ", layout_user_name(row->entry->uid));
        line_add_ends(&line, row->entry->key.cgroup->name, terminal_width() - line.width);
    }
    terminal_draw(y, &line, STYLE_STRONG);
    line_clear(&line);
    screen_add_history(&line, view->source->ledger, subject, terminal_width());
    terminal_draw(y + 1, &line, STYLE_GRAPH);
}

static void draw_keys(const struct view *view, int y)
{
    const char *keys[] = {
        "? help",
        "q quit",
        view->level > view->levels || view->level->filter[0] ? "Esc back" : "Tab scope",
        view->level->scope == BY_CPU || view->level->scope == BY_THREAD ? nullptr : "Enter open",
        view->more_figures || view->skipped_figures ? GLYPH("←→ more columns", "Right more columns")
                                                    : nullptr,
        "<> sort",
        "/ filter",
        "Z pause",
        "R reverse",
        "i idle",
        "+- delay",
    };
    struct line line = {};
    char position[48];
    int room =
        terminal_width() - snprintf(position, sizeof(position), " %zu/%zu",
                                    view->level->selected + !!view->row_count, view->row_count);

    if (view->typing || view->level->filter[0])
        line_format(&line, "Filter: %s%s  ", view->level->filter, view->typing ? "_" : "");
    if (view->typing)
        line_add(&line, "Enter keeps it  Esc clears it");
    for (size_t i = 0; i < ARRAY_SIZE(keys) && !view->typing; i++)
        if (keys[i] && line.width + line_width_of(keys[i]) < room)
            line_format(&line, "%s  ", keys[i]);
    line_trim(&line, terminal_width());
    line_pad_to(&line, room);
    line_add(&line, position);
    terminal_draw(y, &line, view->typing ? STYLE_CHOSEN : STYLE_HEADING);
}

/* Scrolls no further to the right than it takes to show the last column. */
static void lay_out(struct view *view, struct layout *layout)
{
    struct layout_request request = {terminal_width(), view->row_count, 0, view->sorted_by};
    size_t figures = view->fields.count - view->fields.first_figure;

    for (;; request.skipped++) {
        layout_make(layout, &view->table, &view->fields, &request);
        view->more_figures = layout->left_out && request.skipped + 1 < figures;
        if (!view->more_figures || request.skipped == view->skipped_figures)
            break;
    }
    view->skipped_figures = request.skipped;
}

static void draw_table(struct view *view)
{
    int height = terminal_height(), top = draw_summary(view), bottom = height;
    struct layout layout;

    lay_out(view, &layout);
    if (height >= HEIGHT_FOR_PLACE)
        draw_place(view, top++);
    if (height >= HEIGHT_FOR_HEADINGS)
        draw_headings(view, &layout, top++);
    if (height >= HEIGHT_FOR_KEYS || (view->typing && bottom - top > 1))
        draw_keys(view, --bottom);
    if (height >= HEIGHT_FOR_SELECTION)
        draw_selection(view, bottom -= 2);
    view->page_rows = MAX(bottom - top, 1);
    draw_rows(view, &layout, top);
}

void screen_draw(struct view *view)
{
    terminal_begin_drawing();
    if (view->helping)
        screen_draw_help(view);
    else
        draw_table(view);
    terminal_end_drawing();
}
