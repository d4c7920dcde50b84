/* A layout's headings and rows, as lines. */
#include <pwd.h>
#include <sys/param.h>

#include "top/layout.h"

/* Where a name's text starts. */
static int name_x(const struct layout *layout, const struct placed_field *placed)
{
    enum top_scope scope = layout->table->query.scope;

    return placed->x + (scope <= BY_THREAD ? 1 + MARK_WIDTH : scope == BY_CPU ? GAP : 0);
}

static void add_at(struct line *line, int x, const char *text)
{
    line_pad_to(line, x);
    line_add(line, text);
}

static void add_cell(struct line *line, const struct placed_field *placed, const char *text)
{
    line_pad_to(line, placed->x);
    line_add(line, placed->x ? " " : "");
    line_add_right(line, text, placed->x + placed->width - line->width);
}

void layout_headings(const struct layout *layout, struct line *line)
{
    line_clear(line);
    for (const struct placed_field *at = layout->placed; at < layout->placed + layout->count; at++)
        if (at->field->kind == FIELD_NAME) {
            line_pad_to(line, name_x(layout, at));
            line_add_start(line, at->field->heading, at->x + at->width - line->width);
        } else {
            add_cell(line, at, at->field->heading);
        }
    if (layout->user_x)
        add_at(line, layout->user_x, "USER");
    if (layout->cgroup_x)
        add_at(line, layout->cgroup_x, "CGROUP");
}

/* The deepest `levels` of the lines that lead to a row. */
static void add_branches(struct line *line, const struct row *row, int levels, bool own)
{
    if (!row->parent || levels <= 0)
        return;
    add_branches(line, row->parent, levels - 1, false);
    if (own)
        line_add(line, row->next_sibling ? GLYPH("├─", "|-") : GLYPH("└─", "`-"));
    else
        line_add(line, row->next_sibling ? GLYPH("│ ", "| ") : "  ");
}

static void add_name(const struct layout *layout, const struct placed_field *placed,
                     const struct row *row, struct line *line)
{
    static const char *const marks[] = {
        [0] = "", [TASK_STARTED] = "+", [TASK_ENDED] = "-", [TASK_BRIEF] = "*"};
    int x = name_x(layout, placed);

    if (row->life)
        add_at(line, x - MARK_WIDTH, marks[row->life]);
    line_pad_to(line, x);
    add_branches(line, row, placed->width / INDENT / 2, true);
    (row->subject->scope == BY_CGROUP ? line_add_ends : line_add_start)(
        line, layout_name(row), placed->x + placed->width - line->width);
}

static struct figure id_figure(const struct layout *layout, const struct row *row, bool tid)
{
    struct figure figure = {""};

    if (!row->folded)
        snprintf(figure.text, sizeof(figure.text), "%u",
                 tid ? row->subject->id.tid : row->subject->id.number);
    else if (tid == (layout->table->query.scope == BY_THREAD))
        snprintf(figure.text, sizeof(figure.text), "%s%u", GLYPH("×", "x"), row->folded);
    return figure;
}

static void add_bar(const struct layout *layout, const struct row *row, struct line *line)
{
    static const char *const eighths[] = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    double share =
        (double)row->tally->counts[COLUMN_CPU_TIME] / (double)layout->table->frame->span_ns;
    int cells = layout->bar_width - 2, left = (int)(MIN(share, 1) * cells * 8 + 0.5);

    add_at(line, layout->bar_x, "[");
    for (int i = 0; i < cells; i++, left -= 8)
        line_add(line, GLYPH(eighths[MAX(0, MIN(left, 8))], left >= 4 ? "#" : " "));
    line_add(line, "]");
}

const char *layout_user_name(uint32_t uid)
{
    /* Each look-up may be a request to a directory server. */
    static struct {
        uint32_t uid;
        char name[36];
    } cache[257];
    auto slot = &cache[uid % ARRAY_SIZE(cache)];

    if (!slot->name[0] || slot->uid != uid) {
        const struct passwd *user = getpwuid(slot->uid = uid);

        if (user)
            snprintf(slot->name, sizeof(slot->name), "%s", user->pw_name);
        else
            snprintf(slot->name, sizeof(slot->name), "%u", uid);
    }
    return slot->name;
}

void layout_row(const struct layout *layout, const struct row *row, struct line *line)
{
    line_clear(line);
    for (const struct placed_field *at = layout->placed; at < layout->placed + layout->count; at++)
        if (at->field->kind == FIELD_NAME)
            add_name(layout, at, row, line);
        else if (at->field->kind < FIELD_NAME)
            add_cell(line, at, id_figure(layout, row, at->field->kind == FIELD_TID).text);
        else
            add_cell(line, at, field_figure(at->field, layout->table->frame, row->tally).text);
    if (layout->bar_width && !row->entry->cpu_idle)
        add_bar(layout, row, line);
    if (layout->user_x && row->entry->process && !row->mixed_users) {
        line_pad_to(line, layout->user_x);
        line_add_start(line, layout_user_name(row->entry->uid), USER_WIDTH);
    }
    if (layout->cgroup_x && !row->mixed_cgroups) {
        line_pad_to(line, layout->cgroup_x);
        line_add_ends(line, row->entry->key.cgroup->name, layout->cgroup_width);
    }
}

void layout_sum(const struct layout *layout, const char *label, const struct tally *tally,
                struct line *line)
{
    line_clear(line);
    line_add_start(line, label, layout->labels_width);
    for (const struct placed_field *at = layout->placed; at < layout->placed + layout->count; at++)
        if (at->field->kind > FIELD_NAME)
            add_cell(line, at, field_figure(at->field, layout->table->frame, tally).text);
}
