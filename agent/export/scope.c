#include "export/scope.h"

#include <math.h>

#include "base/cleanup.h"

#define RECENT_NS 30e9F /* the mean age of a count in a window of a minute */

constexpr int SPARE_DORMANT = 1024;

/* A scope keeps names of this many bytes for each place on its page, and some to spare. */
constexpr size_t NAME_BYTES_PER_PLACE = 4096;
constexpr size_t SPARE_NAME_BYTES = 2 << 20;

static size_t key_size(const char *name)
{
    return offsetof(struct series_key, name) + strlen(name) + 1;
}

static struct series *series_new(const struct scope *scope, const struct series_key *key)
{
    size_t name_size = strlen(key->name) + 1;
    struct series *series = memory_new(1, sizeof(*series) + name_size);

    series->cells = memory_new(scope->columns, sizeof(*series->cells));
    series->pid = key->pid;
    series->tid = key->tid;
    memcpy(series->name, key->name, name_size);
    return series;
}

static void series_free(struct series *series)
{
    if (!series)
        return;
    free(series->cells);
    free(series->totals);
    free(series->labels);
    free(series);
}

void scope_export(const struct scope *scope, struct series *series)
{
    series->exported = true;
    series->needed_until_ns = 0;
    if (!series->totals)
        series->totals = memory_new(scope->columns, sizeof(*series->totals));
}

void scope_init(struct scope *scope, size_t columns, bool has_other)
{
    *scope = (struct scope){.columns = columns};
    scope->all = series_new(scope, &(struct series_key){});
    if (!has_other)
        return;
    scope->other = series_new(scope, &(struct series_key){.name = OTHER_NAME});
    scope->unknown = series_new(scope, &(struct series_key){.name = UNKNOWN_NAME});
    scope_export(scope, scope->other);
    scope_export(scope, scope->unknown);
}

static void change_columns(struct series *series, const int32_t *sources, size_t columns)
{
    if (!series)
        return;

    struct series_cell *cells = memory_new(columns, sizeof(*cells));
    struct tracked_total *totals = series->totals ? memory_new(columns, sizeof(*totals)) : nullptr;
    uint32_t unmeasured = 0;

    for (size_t column = 0; column < columns; column++) {
        if (sources[column] == NO_COLUMN)
            continue;
        if (column >= COLUMN_FIRST_EVENT && !series_has_column(series, (size_t)sources[column]))
            unmeasured |= 1U << (column - COLUMN_FIRST_EVENT);
        cells[column] = series->cells[sources[column]];
        if (totals)
            totals[column] = series->totals[sources[column]];
    }
    free(series->cells);
    free(series->totals);
    series->cells = cells;
    series->totals = totals;
    series->unmeasured = unmeasured;
}

void scope_change_columns(struct scope *scope, const int32_t *sources, size_t columns)
{
    for (struct series *series = scope->by_key; series; series = series->hh.next)
        change_columns(series, sources, columns);
    change_columns(scope->all, sources, columns);
    change_columns(scope->other, sources, columns);
    change_columns(scope->unknown, sources, columns);
    scope->columns = columns;
}

void scope_destroy(struct scope *scope)
{
    hash_destroy(scope->by_key, series_free);
    hash_destroy(scope->cgroups, free);
    series_free(scope->all);
    series_free(scope->other);
    series_free(scope->unknown);
    free(scope->exported.items);
    free(scope->waiting.items);
}

struct series *scope_find(struct scope *scope, const struct series_key *key, struct series *hint)
{
    struct series *series;

    if (hint && hint->pid == key->pid && hint->tid == key->tid && !strcmp(hint->name, key->name))
        return hint;
    HASH_FIND(hh, scope->by_key, key, key_size(key->name), series);
    return series;
}

struct series *scope_add(struct scope *scope, const struct series_key *key)
{
    struct series *series = series_new(scope, key);

    series->unmeasured = UINT32_MAX;
    scope->name_bytes += strlen(series->name);
    HASH_ADD_KEYPTR(hh, scope->by_key, &series->pid, key_size(series->name), series);
    return series;
}

void scope_decay(const struct scope *scope, struct series *series, uint64_t now_ns)
{
    if (series->recent_ns >= now_ns)
        return;

    float factor = expf(-(float)(now_ns - series->recent_ns) / RECENT_NS);

    for (size_t column = 0; column < scope->columns; column++)
        series->cells[column].recent *= factor;
    series->recent_ns = now_ns;
}

static void wake(struct scope *scope, struct series *series)
{
    DL_DELETE(scope->dormant, series);
    scope->dormant_count--;
    series->dormant = false;
}

void scope_count(struct scope *scope, struct series *series, const uint64_t *counts,
                 uint64_t now_ns)
{
    scope_decay(scope, series, now_ns);
    scope_decay(scope, scope->all, now_ns);
    for (size_t column = 0; column < scope->columns; column++) {
        series->cells[column].pending += counts[column];
        series->cells[column].recent += (float)counts[column];
        scope->all->cells[column].pending += counts[column];
        scope->all->cells[column].recent += (float)counts[column];
    }
    if (series->dormant)
        wake(scope, series);
    if (!series->touched && (series->leaving || !series->exported))
        *vector_extend(&scope->waiting, 1) = series;
    series->touched = true;
}

static void forget(struct scope *scope, struct series *series)
{
    HASH_DEL(scope->by_key, series);
    scope->name_bytes -= strlen(series->name);
    shared_text_release(&scope->cgroups, series->cgroup);
    series_free(series);
}

void scope_release(struct scope *scope, struct series *series)
{
    if (series->holders || series->exported || series->touched)
        return;
    if (!series->totals) {
        forget(scope, series);
        return;
    }
    series->dormant = true;
    DL_APPEND(scope->dormant, series);
    scope->dormant_count++;
    while (scope->dormant_count > 4 * scope->limits.series + SPARE_DORMANT ||
           (scope->dormant && scope_is_over_its_bytes(scope))) {
        struct series *oldest = scope->dormant;

        wake(scope, oldest);
        forget(scope, oldest);
    }
}

void scope_withdraw(struct scope *scope, struct series *series, uint64_t now_ns)
{
    series->exported = series->leaving = series->held_back = false;
    series->withdrawn_ns = now_ns;
    free(TAKE_PTR(series->labels));
    scope_release(scope, series);
}

bool scope_is_over_its_bytes(const struct scope *scope)
{
    return scope->name_bytes > NAME_BYTES_PER_PLACE * scope->limits.series + SPARE_NAME_BYTES;
}

void scope_move_hold(struct scope *scope, struct series *from, struct series *to, uint64_t now_ns)
{
    if (from == to)
        return;
    if (to)
        to->holders++;
    if (from) {
        from->holders--;
        from->held_ns = now_ns;
        scope_release(scope, from);
    }
}
