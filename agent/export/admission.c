#include "export/admission.h"

#include <sys/param.h>

/* A newcomer must be this much busier than the series it replaces, or series would flap. */
#define DISPLACING_FACTOR 1.5
#define DISPLACING_SHARE 0.01 /* of an equal share among the limit */

constexpr int SPARE_WAITING = 4096;

/* With `to` NULL, the counts are dropped. */
static void move_pending(const struct scope *scope, struct series *from, struct series *to)
{
    for (size_t column = 0; column < scope->columns; column++) {
        if (to)
            to->totals[column] += from->cells[column].pending;
        from->cells[column].pending = 0;
    }
    from->touched = false;
}

static void leave_out(struct scope *scope, struct series *series)
{
    series->exported = false;
    move_pending(scope, series, scope->other);
    scope_release(scope, series);
}

static bool is_gone(const struct series *series)
{
    return !series->holders && !series->touched;
}

/* Its largest share of any count. What is gone ranks below everything. */
static void score(const struct scope *scope, struct series *series, uint64_t now_ns)
{
    scope_decay(scope, series, now_ns);
    series->score = 0;
    for (size_t column = 0; column < scope->columns; column++)
        if (column != COLUMN_ESTIMATED_TIME && scope->all->cells[column].recent > 0)
            series->score =
                MAX(series->score, series->cells[column].recent / scope->all->cells[column].recent);
    if (is_gone(series))
        series->score -= 2;
}

static int by_falling_score(const void *first, const void *second)
{
    float a = (*(struct series *const *)first)->score;
    float b = (*(struct series *const *)second)->score;

    return (a < b) - (a > b);
}

static void rank(const struct scope *scope, struct series **items, size_t count, uint64_t now_ns)
{
    scope_decay(scope, scope->all, now_ns);
    for (size_t i = 0; i < count; i++)
        score(scope, items[i], now_ns);
    qsort(items, count, sizeof(*items), by_falling_score);
}

static void retire_expired(struct scope *scope, uint64_t now_ns)
{
    size_t kept = 0;

    for (size_t i = 0; i < scope->exported.count; i++) {
        struct series *series = scope->exported.items[i];
        uint64_t last_ns = MAX(series->active_ns, series->held_ns);

        if (is_gone(series) && series->shown && last_ns + scope->limits.retain_ns <= now_ns)
            leave_out(scope, series);
        else
            scope->exported.items[kept++] = series;
    }
    scope->exported.count = kept;
}

/* Puts those that are too young first in `waiting`, to stay there, and returns how many. Those
 * that ended young are dropped. */
static size_t set_young_aside(struct scope *scope, uint64_t now_ns)
{
    struct series **items = scope->waiting.items;
    size_t young = 0, kept = 0;

    for (size_t i = 0; i < scope->waiting.count; i++) {
        struct series *series = items[i];
        uint64_t until_ns = series->holders ? now_ns : series->active_ns;

        if (!series->started_ns || !scope->limits.min_age_ns ||
            series->started_ns + scope->limits.min_age_ns <= until_ns) {
            items[kept++] = series;
        } else if (series->holders) {
            items[kept++] = items[young];
            items[young++] = series;
        } else {
            leave_out(scope, series);
        }
    }
    scope->waiting.count = kept;
    return young;
}

static bool displaces(const struct scope *scope, const struct series *newcomer,
                      const struct series *holder)
{
    return newcomer->score >
           holder->score * DISPLACING_FACTOR + DISPLACING_SHARE / (double)scope->limits.series;
}

/* The place in `exported` for a newcomer, or NULL. Those below `*weakest` are in falling order. */
static struct series **make_room(struct scope *scope, const struct series *newcomer,
                                 size_t *weakest)
{
    if (scope->exported.count < scope->limits.series)
        return snapshot_extend(&scope->exported, 1);
    while (*weakest > 0 && !scope->exported.items[*weakest - 1]->shown)
        --*weakest;
    if (*weakest == 0 || !displaces(scope, newcomer, scope->exported.items[*weakest - 1]))
        return nullptr;

    struct series **place = &scope->exported.items[--*weakest];

    scope->omitted += (*place)->touched;
    leave_out(scope, *place);
    return place;
}

/* After a reload has lowered the limit. */
static void retire_surplus(struct scope *scope, uint64_t now_ns)
{
    if (scope->exported.count > scope->limits.series)
        rank(scope, scope->exported.items, scope->exported.count, now_ns);
    while (scope->exported.count > scope->limits.series)
        leave_out(scope, scope->exported.items[--scope->exported.count]);
}

static void admit(struct scope *scope, uint64_t now_ns)
{
    retire_expired(scope, now_ns);
    retire_surplus(scope, now_ns);

    size_t young = set_young_aside(scope, now_ns);
    size_t newcomers = scope->waiting.count - young;
    size_t weakest = scope->exported.count;

    if (newcomers && scope->exported.count + newcomers > scope->limits.series) {
        rank(scope, scope->waiting.items + young, newcomers, now_ns);
        if (weakest)
            rank(scope, scope->exported.items, weakest, now_ns);
    }
    scope->omitted = 0;
    for (size_t i = young; i < scope->waiting.count; i++) {
        struct series *series = scope->waiting.items[i];
        struct series **place = make_room(scope, series, &weakest);

        if (place) {
            *place = series;
            scope_export(scope, series);
        } else {
            scope->omitted++;
            leave_out(scope, series);
        }
    }
    scope->waiting.count = young;
    scope->young_count = young;
}

static void add_up(struct scope *scope, uint64_t now_ns, bool showing)
{
    admit(scope, now_ns);
    for (size_t i = 0; i < scope->exported.count; i++) {
        struct series *series = scope->exported.items[i];

        series->shown = showing || (series->shown && !series->touched);
        if (series->touched)
            move_pending(scope, series, series);
    }
    if (scope->unknown)
        move_pending(scope, scope->unknown, scope->unknown);
    move_pending(scope, scope->all, nullptr);
}

/* After weeks with no scrape. */
static bool pending_may_wrap(const struct scope *scope)
{
    for (size_t column = 0; column < scope->columns; column++)
        if (scope->all->cells[column].pending >> 62)
            return true;
    return false;
}

void admission_settle(struct scope *scope, uint64_t now_ns)
{
    if (pending_may_wrap(scope))
        add_up(scope, now_ns, false);
    else if (scope->waiting.count > 2 * scope->young_count + scope->limits.series + SPARE_WAITING)
        admit(scope, now_ns);
}

void admission_publish(struct scope *scope, uint64_t now_ns)
{
    add_up(scope, now_ns, true);
}
