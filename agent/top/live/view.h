/* What the live view shows, and how keys change it. It does not draw. */
#pragma once

#include "top/source.h"
#include "top/table.h"

constexpr int VIEW_DEPTH = 4; /* cgroup, process, the members of a folded row, thread */
constexpr int FILTER_SIZE = 128;

/* Enter adds one, and Esc goes back to the one before. Its subjects are held. */
struct level {
    enum top_scope scope;
    struct subject *within;
    struct subject *followed; /* NULL while the selection stays on the first row */
    char filter[FILTER_SIZE];
    size_t selected, first_shown;
};

struct view {
    const struct top_settings *settings;
    struct source *source;
    struct level levels[VIEW_DEPTH], *level;
    char sort[EVENT_NAME_SIZE]; /* empty for the scope's usual order */
    bool reverse, idle;
    bool typing, helping, quitting;
    size_t skipped_figures;
    int help_line;

    struct table table;
    struct fields fields;
    const struct field *sorted_by;
    size_t row_count; /* within the limit */

    /* Left by the latest drawing. */
    int page_rows, summary_lines;
    bool more_figures;
};

void view_init(struct view *view, const struct top_settings *settings, struct source *source);
void view_destroy(struct view *view);

/* Must follow every turn or restart of the ledger. */
void view_refresh(struct view *view);
void view_press(struct view *view, int key);

/* NULL if there are no rows. */
const struct row *view_selected_row(const struct view *view);

/* The selection then follows that row wherever it is sorted to, or else stays at the top. */
void view_select(struct view *view, long row);
void view_select_first(struct view *view);

/* These need a refresh. */
void view_change_scope(struct view *view, unsigned steps);
void view_drill_down(struct view *view);
void view_go_back(struct view *view);
