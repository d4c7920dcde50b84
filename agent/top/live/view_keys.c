/* What each key does. */
#include <sys/param.h>

#include "base/clock.h"
#include "top/live/terminal.h"
#include "top/live/view.h"

static void move_sort(struct view *view, size_t steps)
{
    size_t at = (size_t)(view->sorted_by - view->fields.items);

    snprintf(view->sort, sizeof(view->sort), "%s",
             view->fields.items[(at + steps) % view->fields.count].name);
    view_select_first(view);
}

static void change_delay(struct source *source, bool longer)
{
    static const uint64_t steps_ms[] = {100, 250, 500, 1000, 2000, 3000, 5000, 10000, 30000, 60000};
    uint64_t delay_ns = source->delay_ns;

    for (size_t i = 0; i < ARRAY_SIZE(steps_ms) && delay_ns == source->delay_ns; i++) {
        uint64_t step_ns = steps_ms[longer ? i : ARRAY_SIZE(steps_ms) - 1 - i] * NS_PER_MS;

        if (longer ? step_ns > delay_ns : step_ns < delay_ns)
            delay_ns = step_ns;
    }
    source->delay_ns = delay_ns;
    source->due_ns = source->ledger->open.start_ns + delay_ns;
}

static void toggle_pause(struct source *source)
{
    source->discarding = !source->discarding;
    if (!source->discarding)
        source_restart(source);
}

/* Returns whether the key moves through lines, and by how many. */
static bool is_movement(const struct view *view, int key, long *distance)
{
    long page = MAX(view->page_rows, 1);
    const long movements[][2] = {
        {PRESS_UP, -1},
        {'k', -1},
        {PRESS_DOWN, 1},
        {'j', 1},
        {PRESS_PAGE_UP, -page},
        {PRESS_PAGE_DOWN, page},
        {' ', page},
        {PRESS_HOME, -INT32_MAX / 2},
        {PRESS_END, INT32_MAX / 2},
    };

    for (size_t i = 0; i < ARRAY_SIZE(movements); i++) {
        *distance = movements[i][1];
        if (movements[i][0] == key)
            return true;
    }
    return false;
}

static void edit_filter(struct view *view, int key)
{
    char *filter = view->level->filter;
    size_t length = strlen(filter);

    view->typing = key != '\n' && key != PRESS_ESCAPE;
    if (key == PRESS_ESCAPE || key == 'U' - '@') {
        length = 0;
    } else if (key == PRESS_ERASE) {
        while (length > 0 && (filter[--length] & 0xc0) == 0x80)
            continue;
    } else if (key >= ' ' && length + 1 < FILTER_SIZE) {
        filter[length++] = (char)key;
    } else {
        return;
    }
    filter[length] = '\0';
    view_select_first(view);
}

/* Returns whether the rows have to be gathered again. */
static bool obey(struct view *view, int key)
{
    switch (key) {
    case '\t':
    case PRESS_BACK_TAB:
        view_change_scope(view, key == '\t' ? 1 : TOP_SCOPE_COUNT - 1);
        return true;
    case '\n':
        view_drill_down(view);
        return true;
    case PRESS_ESCAPE:
    case PRESS_ERASE:
        view_go_back(view);
        return true;
    case '<':
    case '>':
        move_sort(view, key == '>' ? 1 : view->fields.count - 1);
        return true;
    case 'R':
    case 'r':
        view->reverse = !view->reverse;
        view_select_first(view);
        return true;
    case 'i':
        view->idle = !view->idle;
        return true;
    case 'Z':
    case 'z':
        toggle_pause(view->source);
        return true;
    case '+':
    case '=':
    case '-':
        change_delay(view->source, key != '-');
        return false;
    case PRESS_LEFT:
        view->skipped_figures -= view->skipped_figures > 0;
        return false;
    case PRESS_RIGHT:
        view->skipped_figures++;
        return false;
    default:
        view->typing = key == '/';
        view->helping = key == '?' || key == 'h';
        view->quitting = key == 'q' || key == 'Q';
        view->help_line = 0;
        return false;
    }
}

void view_press(struct view *view, int key)
{
    long distance;
    bool moves = is_movement(view, key, &distance) && !(view->typing && key > 0);

    if (key == PRESS_OTHER)
        return;
    if (view->helping) {
        view->helping = moves;
        view->help_line = (int)MAX(0, MIN(view->help_line + distance, INT16_MAX));
    } else if (key == PRESS_HOME) {
        view_select_first(view);
    } else if (moves) {
        view_select(view, (long)view->level->selected + distance);
    } else if (view->typing) {
        edit_filter(view, key);
        view_refresh(view);
    } else if (obey(view, key)) {
        view_refresh(view);
    }
}
