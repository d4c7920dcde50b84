#include "export/admission.h"

#include <sys/param.h>

#include "export/page_format.h"

/* A newcomer must be this much busier than the series it replaces, or series would flap. */
constexpr double DISPLACING_FACTOR = 1.5;
constexpr double DISPLACING_SHARE = 0.01; /* of an equal share among the limit */

constexpr uint64_t UNTIL_SHOWN = UINT64_MAX;
constexpr int PLACES_PER_SPARE = 10;
constexpr int SPARE_WAITING = 4096;

/* One round of admissions. */
struct round {
    struct scope *scope;
    uint64_t now_ns;
    size_t spare;    /* places on the page that are kept for series that are leaving */
    size_t occupied; /* places on the page */
    size_t staying;  /* exported series that take counts */
    size_t promised; /* to newcomers that must wait for room */
    size_t ranked;   /* this many of `exported` are in falling order, and could yet be displaced */
};

/* With `to` NULL, the counts are dropped. */
static void move_pending(const struct scope *scope, struct series *from, struct series *to)
{
    for (size_t column = 0; column < scope->columns; column++) {
        if (to)
            to->totals[column].value += from->cells[column].pending;
        from->cells[column].pending = 0;
    }
    from->touched = false;
}

static void refuse(struct scope *scope, struct series *newcomer)
{
    newcomer->held_back = false;
    move_pending(scope, newcomer, scope->other);
    scope_release(scope, newcomer);
}

static void dismiss(struct scope *scope, struct series *series)
{
    scope->omitted += series->touched;
    series->leaving = true;
    move_pending(scope, series, scope->other);
}

static bool is_gone(const struct series *series)
{
    return !series->holders && !series->touched;
}

static bool was_seen(const struct round *round, const struct series *series)
{
    return series->needed_until_ns <= round->now_ns;
}

static bool can_go_at_once(const struct round *round, const struct series *series)
{
    return !round->scope->other || was_seen(round, series);
}

/* Its largest share of any count. What is gone and has been seen ranks below everything. */
static void score(const struct round *round, struct series *series)
{
    const struct scope *scope = round->scope;

    scope_decay(scope, series, round->now_ns);
    series->score = 0;
    for (size_t column = 0; column < scope->columns; column++)
        if (column != COLUMN_ESTIMATED_TIME && scope->all->cells[column].recent > 0)
            series->score =
                MAX(series->score, series->cells[column].recent / scope->all->cells[column].recent);
    if (is_gone(series) && was_seen(round, series))
        series->score -= 2;
}

static int by_falling_score(const void *first, const void *second)
{
    float a = (*(struct series *const *)first)->score;
    float b = (*(struct series *const *)second)->score;

    return (a < b) - (a > b);
}

static void rank(const struct round *round, struct series **items, size_t count)
{
    scope_decay(round->scope, round->scope->all, round->now_ns);
    for (size_t i = 0; i < count; i++)
        score(round, items[i]);
    if (count)
        qsort(items, count, sizeof(*items), by_falling_score);
}

static bool has_expired(const struct round *round, const struct series *series)
{
    return is_gone(series) && was_seen(round, series) &&
           MAX(series->active_ns, series->held_ns) + round->scope->limits.retain_ns <=
               round->now_ns;
}

/* Takes off the page those that may go, and counts the rest. */
static void clear_page(struct round *round)
{
    struct scope *scope = round->scope;

    round->occupied = round->staying = 0;
    for (size_t i = 0; i < scope->exported.count; i++) {
        struct series *series = scope->exported.items[i];

        if (has_expired(round, series) || (series->leaving && can_go_at_once(round, series))) {
            scope_withdraw(scope, series, round->now_ns);
        } else {
            scope->exported.items[round->occupied++] = series;
            round->staying += !series->leaving;
        }
    }
    scope->exported.count = round->occupied;
}

/* After a reload has lowered the limit. */
static void clear_surplus(struct round *round)
{
    struct scope *scope = round->scope;

    if (scope->exported.count <= scope->limits.series)
        return;
    rank(round, scope->exported.items, scope->exported.count);
    for (size_t i = scope->limits.series; i < scope->exported.count; i++) {
        struct series *series = scope->exported.items[i];

        if (!series->leaving)
            dismiss(scope, series);
        series->needed_until_ns = 0;
    }
    clear_page(round);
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
            series->held_back = true;
            items[kept++] = items[young];
            items[young++] = series;
        } else {
            refuse(scope, series);
        }
    }
    scope->waiting.count = kept;
    return young;
}

/* The weakest series that is staying, if the newcomer displaces it. */
static struct series *find_displaced(struct round *round, const struct series *newcomer)
{
    const struct scope *scope = round->scope;

    while (round->ranked && scope->exported.items[round->ranked - 1]->leaving)
        round->ranked--;
    if (!round->ranked)
        return nullptr;

    struct series *weakest = scope->exported.items[round->ranked - 1];
    double to_beat =
        weakest->score * DISPLACING_FACTOR + DISPLACING_SHARE / (double)scope->limits.series;

    return newcomer->score > to_beat ? weakest : nullptr;
}

static bool has_free_place(const struct round *round, const struct series *newcomer)
{
    size_t free_places = round->scope->limits.series - round->occupied;

    return free_places > round->spare ||
           (free_places &&
            newcomer->score >= share_needed((double)(free_places - 1) / (double)round->spare));
}

/* The first fill is free. So are labels that were exported within the hour, which are not new. */
static bool pay_for(const struct round *round, const struct series *newcomer)
{
    struct scope *scope = round->scope;

    if (newcomer->withdrawn_ns && newcomer->withdrawn_ns + NS_PER_HOUR > round->now_ns)
        return true;
    if (scope->first_fill < scope->limits.series) {
        scope->first_fill++;
        return true;
    }
    /* A series for each count, and its row of labels. */
    return turnover_take(&scope->turnover, scope->columns + 1, newcomer->score);
}

static void displace(struct round *round, struct series *series)
{
    dismiss(round->scope, series);
    round->staying--;
    round->occupied -= can_go_at_once(round, series);
}

/* For a newcomer that has won a place, but finds none free. It is kept from weaker ones. */
static void await_place(struct round *round, struct series *displaced)
{
    /* Those that are leaving will make room. */
    if (displaced && round->occupied > round->staying)
        return;
    if (displaced)
        displace(round, displaced);
    round->promised++;
}

/* The newcomer may be one that was leaving, and still has its place on the page. */
static bool let_in(struct round *round, struct series *newcomer)
{
    struct scope *scope = round->scope;
    bool is_full = round->staying + round->promised + round->spare >= scope->limits.series;
    struct series *displaced = is_full ? find_displaced(round, newcomer) : nullptr;

    if (is_full && !displaced)
        return false;
    if (!newcomer->exported) {
        if (!(displaced && can_go_at_once(round, displaced)) && !has_free_place(round, newcomer)) {
            await_place(round, displaced);
            return false;
        }
        if (!pay_for(round, newcomer))
            return false;
        scope_export(scope, newcomer);
        *vector_extend(&scope->exported, 1) = newcomer;
        round->occupied++;
    }
    if (displaced)
        displace(round, displaced);
    newcomer->leaving = false;
    round->staying++;
    return true;
}

static uint64_t linger_ns(const struct scope *scope, uint64_t scrapes)
{
    return MIN(scrapes * SLOWEST_SCRAPE_NS, scope->limits.retain_ns);
}

static void admit(struct scope *scope, uint64_t now_ns)
{
    struct round round = {scope, now_ns,
                          .spare = scope->other && scope->limits.retain_ns
                                       ? scope->limits.series / PLACES_PER_SPARE
                                       : 0};

    turnover_refill(&scope->turnover, now_ns);
    scope->omitted = 0;
    clear_page(&round);
    clear_surplus(&round);

    size_t young = set_young_aside(scope, now_ns);
    size_t newcomers = scope->waiting.count - young;

    scope->young_count = young;
    if (!newcomers)
        return;
    rank(&round, scope->waiting.items + young, newcomers);
    if (round.staying + round.spare + newcomers > scope->limits.series) {
        round.ranked = scope->exported.count;
        rank(&round, scope->exported.items, round.ranked);
    }
    for (size_t i = young; i < scope->waiting.count; i++) {
        if (!let_in(&round, scope->waiting.items[i])) {
            scope->omitted++;
            refuse(scope, scope->waiting.items[i]);
        }
    }
    scope->waiting.count = young;
    clear_page(&round);
}

/* A row of pmu_process_info with other labels is a new series too. */
static void pay_for_description(struct scope *scope, struct series *series, uint64_t now_ns)
{
    rank(&(struct round){scope, .now_ns = now_ns}, &series, 1);
    series->redescribed = !turnover_take(&scope->turnover, 1, MAX(series->score, 0));
}

/* A scraper may take two scrapes to get a series that is new to it; see edition.h. */
static void note_shown(const struct scope *scope, struct series *series, uint64_t now_ns)
{
    bool is_new = !series->needed_until_ns || series->needed_until_ns == UNTIL_SHOWN;

    if (is_new)
        series->needed_until_ns = now_ns + linger_ns(scope, 2);
    else if (series->touched)
        series->needed_until_ns = MAX(series->needed_until_ns, now_ns + linger_ns(scope, 1));
}

static void add_up(struct scope *scope, uint64_t now_ns, bool showing)
{
    admit(scope, now_ns);
    for (size_t i = 0; i < scope->exported.count; i++) {
        struct series *series = scope->exported.items[i];

        if (showing)
            note_shown(scope, series, now_ns);
        else if (series->touched)
            series->needed_until_ns = UNTIL_SHOWN;
        if (series->redescribed)
            pay_for_description(scope, series, now_ns);
        if (series->touched)
            move_pending(scope, series, series);
    }
    if (scope->other)
        move_pending(scope, scope->other, scope->other);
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
    else if (scope->waiting.count > 2 * scope->young_count + scope->limits.series + SPARE_WAITING ||
             scope_is_over_its_bytes(scope))
        admit(scope, now_ns);
}

void admission_publish(struct scope *scope, uint64_t now_ns)
{
    add_up(scope, now_ns, true);
}
