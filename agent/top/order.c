/* Sorting a table. */
#include <math.h>

#include "top/table.h"

struct ranked {
    double rank; /* rising */
    struct row *row;
};

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Ties are broken in the same way in every frame, so that equal rows stay where they are. */
static int compare(const void *left, const void *right, void *name_direction)
{
    const struct ranked *a = left, *b = right;

    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);

    const struct subject *one = a->row->subject, *other = b->row->subject;
    int direction = *(int *)name_direction;

    if (direction && strcasecmp(one->name, other->name) != 0)
        return direction * strcasecmp(one->name, other->name);
    return COMPARE(b->row->tally->counts[COLUMN_CPU_TIME] * !b->row->entry->cpu_idle,
                   a->row->tally->counts[COLUMN_CPU_TIME] * !a->row->entry->cpu_idle)
               ?: COMPARE(one->id.number, other->id.number)
               ?: COMPARE(one->id.tid, other->id.tid) ?: strcmp(one->name, other->name);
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
        *snapshot_extend(&table->order, 1) = row;
        list_family(table, row->first_child);
    }
}

void table_sort(struct table *table, const struct field *field, bool reverse)
{
    size_t count = table->rows.count;
    CLEANUP(freep) struct ranked *ranked = memory_new(count, sizeof(*ranked));
    int direction = reverse ? -1 : 1, name_direction = field->kind == FIELD_NAME ? direction : 0;
    struct row *first = NULL;

    for (size_t i = 0; i < count; i++) {
        struct row *row = &table->rows.items[i];
        double rank = direction * rank_of(table, row, field);

        /* Rows without a value come last, either way. */
        ranked[i] = (struct ranked){isnan(rank) ? INFINITY : rank, row};
        row->first_child = NULL;
    }
    qsort_r(ranked, count, sizeof(*ranked), compare, &name_direction);
    for (size_t i = count; i-- > 0;) {
        struct row *row = ranked[i].row;
        struct row **siblings = row->parent ? &row->parent->first_child : &first;

        row->next_sibling = *siblings;
        *siblings = row;
    }
    table->order.count = 0;
    list_family(table, first);
}
