#include "top/table.h"

/* In place of a subject's row: it is in the row of its name. */
#define FOLDED UINT32_MAX

static bool is_within(const struct entry *entry, const struct subject *within)
{
    const struct subject *subject = entry->subjects[within->scope];

    while (subject && subject != within)
        subject = subject->parent;
    return subject;
}

static bool passes_filter(const struct entry *entry, const struct query *query, long number)
{
    const struct subject *subject = entry->subjects[query->scope];

    if (query->scope != BY_COMM && query->scope != BY_CGROUP &&
        (subject->id.number == number || (query->scope == BY_THREAD && subject->id.tid == number)))
        return true;
    return strcasestr(subject->name, query->filter) ||
           (query->scope == BY_THREAD && strcasestr(entry->key.process_name, query->filter));
}

/* The filter as an id, or -1. */
static long filter_number(const char *filter)
{
    char *end;
    long number = strtol(filter, &end, 10);

    return *end ? -1 : number;
}

static unsigned life_in(enum top_scope scope, uint32_t marks)
{
    if (scope > BY_THREAD)
        return 0;
    return (marks & (scope == BY_THREAD ? MARK_THREAD_STARTED : MARK_PROCESS_STARTED) ? TASK_STARTED
                                                                                      : 0) |
           (marks & (scope == BY_THREAD ? MARK_THREAD_ENDED : MARK_PROCESS_ENDED) ? TASK_ENDED : 0);
}

static struct tally *tally_of(const struct table *table, size_t row)
{
    return (struct tally *)&table->tallies.items[row * tally_size(table->frame)];
}

/* A subject remembers its row, which saves a search. */
static struct row *add_to(struct table *table, uint64_t gathering, struct subject *subject,
                          const struct entry *entry)
{
    if (subject->gathering != gathering) {
        size_t size = tally_size(table->frame);

        subject->gathering = gathering;
        subject->row = (uint32_t)table->rows.count;
        *vector_extend(&table->rows, 1) = (struct row){.subject = subject, .entry = entry};
        memset(vector_extend(&table->tallies, size), 0, size);
    }

    struct row *row = &table->rows.items[subject->row];

    if (subject->scope != table->query.scope) {
        row->mixed_users |= entry->uid != row->entry->uid;
        row->mixed_cgroups |= entry->key.cgroup != row->entry->key.cgroup;
    }
    if (entry->shown->processes)
        row->entry = entry;
    tally_add(table->frame, tally_of(table, subject->row), entry->shown);
    return row;
}

static void add_entry(struct table *table, uint64_t gathering, const struct entry *entry)
{
    const struct query *query = &table->query;
    struct subject *subject = entry->subjects[query->scope];
    bool is_new = subject->gathering != gathering;

    if (!entry->cpu_idle)
        tally_add(table->frame, tally_in(table->total), entry->shown);
    if (is_new && query->fold && life_in(query->scope, entry->shown->marks) == TASK_BRIEF) {
        subject->gathering = gathering;
        subject->row = FOLDED;
    }
    if (subject->gathering == gathering && subject->row == FOLDED) {
        add_to(table, gathering, entry->subjects[BY_COMM], entry)->folded += is_new;
        return;
    }
    for (; subject; subject = query->tree ? subject->parent : nullptr)
        add_to(table, gathering, subject, entry);
}

void table_gather(struct table *table, const struct ledger *ledger, const struct query *query)
{
    static uint64_t gathering;
    bool filtered = query->filter && query->filter[0];
    long number = filtered ? filter_number(query->filter) : -1;

    gathering++;
    table->frame = &ledger->shown;
    table->query = *query;
    table->query.tree &= query->scope == BY_CGROUP;
    table->rows.count = table->tallies.count = table->order.count = 0;
    memset(&table->total, 0, sizeof(table->total));
    for (size_t place = 0; place < ledger->list.count; place++) {
        const struct entry *entry = ledger_walk(ledger, place);

        if (!entry)
            continue;

        bool idle = entry->cpu_idle || !(entry->shown->marks & MARK_RAN);

        /* One with no latest frame belongs to the open frame alone. */
        if (entry->subjects[query->scope] && entry->latest_frame && (!idle || query->idle) &&
            (!query->within || is_within(entry, query->within)) &&
            (!filtered || passes_filter(entry, query, number)))
            add_entry(table, gathering, entry);
    }
    for (size_t i = 0; i < table->rows.count; i++) {
        struct row *row = &table->rows.items[i];

        row->tally = tally_of(table, i);
        tally_of(table, i)->measured &= tally_sure_columns(row->tally, query->scope == BY_THREAD);
        row->life = life_in(query->scope, row->tally->marks);
        if (row->folded == 1) {
            row->subject = row->entry->subjects[query->scope];
            row->folded = 0;
            row->mixed_users = row->mixed_cgroups = false;
        }
        if (table->query.tree && row->subject->parent)
            row->parent = &table->rows.items[row->subject->parent->row];
    }
}

void table_release(struct table *table)
{
    free(table->rows.items);
    free(table->tallies.items);
    free(table->order.items);
    *table = (struct table){};
}
