/* The rows of one scope, gathered from a ledger's shown frame. Valid until the ledger turns or
 * restarts. */
#pragma once

#include "top/field.h"
#include "top/ledger.h"

struct query {
    enum top_scope scope;
    const char *filter;           /* part of a name, or an id; NULL or empty for all */
    const struct subject *within; /* a process, name or cgroup; NULL for all */
    bool idle;                    /* with the rows that did not run, and the CPUs' idle state */
    bool fold;                    /* one row for the tasks of a name that came and went */
    bool tree;                    /* cgroups with their ancestors, and subtotals */
};

enum task_life {
    TASK_STARTED = 1 << 0,
    TASK_ENDED = 1 << 1,
    TASK_BRIEF = TASK_STARTED | TASK_ENDED,
};

struct row {
    struct subject *subject;   /* for a folded row, the name */
    const struct entry *entry; /* one of those in it */
    struct tally *tally;
    uint32_t folded;                 /* how many tasks, if it stands for several */
    bool mixed_users, mixed_cgroups; /* among those tasks */
    unsigned life;
    struct row *parent, *first_child, *next_sibling; /* in a tree */
};

struct table {
    const struct frame *frame;
    struct query query;
    struct tally_room total;
    VECTOR(struct row) rows;
    VECTOR(char) tallies;
    VECTOR(struct row *) order; /* set by table_sort */
};

void table_gather(struct table *table, const struct ledger *ledger, const struct query *query);
void table_release(struct table *table);

/* Once after each gathering. Numbers fall, and ids and names rise, unless reversed. In a tree,
 * siblings are sorted. */
void table_sort(struct table *table, const struct field *field, bool reverse);
