#include "top/live/view.h"

#include <sys/param.h>

void view_init(struct view *view, const struct top_settings *settings, struct source *source)
{
    *view = (struct view){
        .settings = settings,
        .source = source,
        .reverse = settings->reverse,
        .idle = settings->idle,
    };
    view->level = view->levels;
    view->level->scope = settings->scope;
    snprintf(view->level->filter, FILTER_SIZE, "%s", settings->filter ?: "");
    snprintf(view->sort, sizeof(view->sort), "%s", settings->sort ?: "");
    view_refresh(view);
}

void view_destroy(struct view *view)
{
    table_release(&view->table);
}

const struct row *view_selected_row(const struct view *view)
{
    return view->row_count ? view->table.order.items[view->level->selected] : nullptr;
}

void view_refresh(struct view *view)
{
    const struct ledger *ledger = view->source->ledger;
    struct level *level = view->level;
    const struct query query = {
        .scope = level->scope,
        .filter = level->filter,
        .within = level->within,
        .idle = view->idle,
        .fold = !(level->within && level->within->scope != BY_CGROUP),
        .tree = true,
    };

    table_gather(&view->table, ledger, &query);
    fields_make(&view->fields, &ledger->shown, level->scope, false);
    view->sorted_by = fields_find_sort(&view->fields, &ledger->shown, level->scope,
                                       view->sort[0] ? view->sort : nullptr);
    table_sort(&view->table, view->sorted_by, view->reverse);
    view->row_count = MIN(view->table.order.count, view->settings->limit ?: SIZE_MAX);
    for (size_t i = 0; level->followed && i < view->row_count; i++)
        if (view->table.order.items[i]->subject == level->followed)
            level->selected = i;
    level->selected = MIN(level->selected, MAX(view->row_count, 1) - 1);
}

static void hold(struct view *view, struct subject **slot, struct subject *subject)
{
    subject_hold(subject);
    subject_release(&view->source->ledger->subjects, *slot);
    *slot = subject;
}

void view_select(struct view *view, long row)
{
    view->level->selected = (size_t)MAX(0, MIN(row, (long)view->row_count - 1));
    hold(view, &view->level->followed,
         view->row_count ? view_selected_row(view)->subject : nullptr);
}

void view_select_first(struct view *view)
{
    view->level->selected = 0;
    hold(view, &view->level->followed, nullptr);
}

static void clear_level(struct view *view)
{
    hold(view, &view->level->within, nullptr);
    hold(view, &view->level->followed, nullptr);
    *view->level = (struct level){};
}

void view_change_scope(struct view *view, unsigned steps)
{
    enum top_scope scope = (view->levels[0].scope + steps) % TOP_SCOPE_COUNT;

    for (; view->level > view->levels; view->level--)
        clear_level(view);
    view_select_first(view);
    view->level->scope = scope;
    view->skipped_figures = 0;
}

void view_drill_down(struct view *view)
{
    const struct row *row = view_selected_row(view);
    enum top_scope scope = view->level->scope;

    if (!row || scope == BY_CPU || (scope == BY_THREAD && !row->folded) ||
        view->level == &view->levels[VIEW_DEPTH - 1])
        return;
    hold(view, &view->level->followed, row->subject);
    view->level++;
    view->level->scope = row->folded ? scope : scope == BY_PROCESS ? BY_THREAD : BY_PROCESS;
    hold(view, &view->level->within, row->subject);
}

void view_go_back(struct view *view)
{
    if (view->level->filter[0]) {
        view->level->filter[0] = '\0';
    } else if (view->level > view->levels) {
        clear_level(view);
        view->level--;
    }
}
