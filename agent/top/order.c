/* Sorting a table. */
#include <math.h>

#include "top/table.h"

/* All that a comparison usually needs, so that it follows no pointer. */
struct ranked {
    double rank; /* rising */
    uint64_t busy_ns, ids;
    struct row *row;
};

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Ties are broken in the same way in every frame, so that equal rows stay where they are. */
static int compare(const void *left, const void *right, void *name_direction)
{
    const struct ranked *a = left, *b = right;
    int direction = *(int *)name_direction;
    int order = direction ? strcasecmp(a->row->subject->name, b->row->subject->name)
                          : COMPARE(a->rank, b->rank);

    if (direction < 0)
        order = -order;
    if (!order)
        order = COMPARE(b->busy_ns, a->busy_ns) ?: COMPARE(a->ids, b->ids);
    return order ?: strcmp(a->row->subject->name, b->row->subject->name);
}

static double rank_of(const struct table *table, const struct row *row, const struct field *field)
{
    switch (field->kind) {
    case FIELD_NAME:
        return 0;
    case FIELD_ID:
        return row->folded ? NAN : (double)row->subject->id.number;
    case FIELD_TID:
        return row->folded ? NAN : (double)row->subject->id.tid;
    default:
        return -field_value(field, table->frame, row->tally);
    }
}

static void list_family(struct table *table, struct row *row)
{
    for (; row; row = row->next_sibling) {
        *vector_extend(&table->order, 1) = row;
        list_family(table, row->first_child);
    }
}

static void list_tree(struct table *table, const struct ranked *ranked)
{
    struct row *first = nullptr;

    for (size_t i = table->rows.count; i-- > 0;) {
        struct row *row = ranked[i].row;
        struct row **siblings = row->parent ? &row->parent->first_child : &first;

        row->next_sibling = *siblings;
        *siblings = row;
    }
    list_family(table, first);
}

void table_sort(struct table *table, const struct field *field, bool reverse)
{
    size_t count = table->rows.count;
    CLEANUP(freep) struct ranked *ranked = memory_new(count, sizeof(*ranked));
    int direction = reverse ? -1 : 1, name_direction = field->kind == FIELD_NAME ? direction : 0;

    for (size_t i = 0; i < count; i++) {
        struct row *row = &table->rows.items[i];
        double rank = direction * rank_of(table, row, field);

        ranked[i] = (struct ranked){
            .rank = isnan(rank) ? INFINITY : rank, /* without a value: last, either way */
            .busy_ns = row->entry->cpu_idle ? 0 : row->tally->counts[COLUMN_CPU_TIME],
            .ids = (uint64_t)row->subject->id.number << 32 | row->subject->id.tid,
            .row = row,
        };
    }
    qsort_r(ranked, count, sizeof(*ranked), compare, &name_direction);
    table->order.count = 0;
    if (table->query.tree)
        list_tree(table, ranked);
    else
        for (size_t i = 0; i < count; i++)
            *vector_extend(&table->order, 1) = ranked[i].row;
}
