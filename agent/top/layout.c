#include "top/layout.h"

#include <sys/param.h>

constexpr int ID_WIDTH = 7;
constexpr int CPU_ID_WIDTH = 4;
constexpr int COMM_WIDTH = 15;
constexpr int LEAST_NAME_WIDTH = 6;
constexpr int LEAST_PATH_WIDTH = 28;
constexpr int FIGURE_WIDTH = 6;
constexpr int LEAST_BAR_WIDTH = 12;
constexpr int MOST_BAR_WIDTH = 52;

const char *layout_name(const struct row *row)
{
    return row->parent ? strrchr(row->subject->name, '/') + 1 : row->subject->name;
}

static int depth_of(const struct row *row)
{
    return row->parent ? 1 + depth_of(row->parent) : 0;
}

static int widest_path(const struct table *table, size_t rows)
{
    int widest = COMM_WIDTH;

    for (size_t i = 0; i < MIN(rows, table->order.count); i++) {
        const struct row *row = table->order.items[i];

        widest = MAX(widest, INDENT * depth_of(row) + line_width_of(layout_name(row)));
    }
    return widest;
}

/* With the space before it. */
static int width_of(const struct field *field, enum top_scope scope, int path_width)
{
    if (field->kind == FIELD_ID)
        return scope == BY_CPU ? CPU_ID_WIDTH : ID_WIDTH;
    if (field->kind == FIELD_TID)
        return 1 + ID_WIDTH;
    if (field->kind != FIELD_NAME)
        return 1 + MAX(field->total + FIGURE_WIDTH, line_width_of(field->heading));
    if (scope == BY_CPU)
        return GAP + line_width_of(field->heading);
    return scope == BY_CGROUP ? path_width
           : scope == BY_COMM ? COMM_WIDTH
                              : 1 + MARK_WIDTH + COMM_WIDTH;
}

static void place_extras(struct layout *layout, int x, int width)
{
    enum top_scope scope = layout->table->query.scope;
    int room = width - x - GAP;

    if (scope == BY_CPU && room >= LEAST_BAR_WIDTH) {
        layout->bar_x = x + GAP;
        layout->bar_width = MIN(room, MOST_BAR_WIDTH);
    }
    if (scope > BY_THREAD || layout->left_out || room < USER_WIDTH)
        return;
    layout->user_x = x + GAP;
    if (room - USER_WIDTH - 1 >= COMM_WIDTH - 1) {
        layout->cgroup_x = layout->user_x + USER_WIDTH + 1;
        layout->cgroup_width = width - layout->cgroup_x;
    }
}

void layout_make(struct layout *layout, const struct table *table, const struct fields *fields,
                 const struct layout_request *request)
{
    enum top_scope scope = table->query.scope;
    int widest = scope == BY_CGROUP ? widest_path(table, request->rows) : 0;
    int path_width = MIN(widest, MAX(COMM_WIDTH, MIN(request->width / 2, LEAST_PATH_WIDTH)));
    int room =
        request->width - (scope == BY_CPU && request->width > 50 ? GAP + LEAST_BAR_WIDTH : 0);
    int x = 0;

    *layout = (struct layout){.table = table};
    if (request->kept)
        room -= width_of(request->kept, scope, path_width);
    for (size_t i = 0; i < fields->count; i++) {
        const struct field *field = &fields->items[i];
        int width = width_of(field, scope, path_width);

        if (field != request->kept && i >= fields->first_figure) {
            if (i < fields->first_figure + request->skipped)
                continue;
            if (layout->left_out || width > room) {
                layout->left_out++;
                continue;
            }
        }
        room -= field == request->kept ? 0 : width;
        layout->placed[layout->count++] = (struct placed_field){field, 0, width};
    }
    for (size_t i = 0; i < layout->count; i++) {
        struct placed_field *placed = &layout->placed[i];

        if (scope == BY_CGROUP && placed->field->kind == FIELD_NAME && room > 0)
            placed->width += MIN(room, widest - path_width);
        if (placed->field->kind == FIELD_NAME && room < 0)
            placed->width = MAX(placed->width + room, LEAST_NAME_WIDTH);
        /* A number that is cut short would be another number. */
        if (x + placed->width > request->width && placed->field->kind != FIELD_NAME) {
            layout->left_out += layout->count - i;
            layout->count = i;
            break;
        }
        placed->x = x;
        x += placed->width;
        if (placed->field->kind == FIELD_NAME)
            layout->labels_width = x;
    }
    place_extras(layout, x, request->width);
}
