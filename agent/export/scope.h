/* The series of one scope, exported or not. */
#pragma once

#include "base/hash.h"
#include "base/shared_text.h"
#include "export/total.h"
#include "export/turnover.h"
#include "snapshot/snapshot.h"

struct series_key {
    uint32_t pid, tid;
    char name[CGROUP_NAME_SIZE]; /* only as much of it as is used counts */
};

struct series_cell {
    uint64_t pending;
    float recent; /* decays over about a minute */
} __attribute__((packed, aligned(4)));

struct series {
    struct series_cell *cells;
    struct tracked_total *totals; /* NULL until it is first exported, which most never are */
    uint32_t holders;             /* live threads that last ran under it */
    bool exported;
    bool leaving;   /* exported, but its counts go to (other) */
    bool held_back; /* it was too young to be exported, and has kept its counts since its start */
    bool touched;   /* it has pending counts */
    bool dormant;
    uint64_t started_ns;      /* of the process or thread; 0 in the other scopes */
    uint64_t active_ns;       /* it is known to have existed until then */
    uint64_t held_ns;         /* when a thread last let go of it */
    uint64_t needed_until_ns; /* when every scraper will have had its present total */
    uint64_t withdrawn_ns;    /* when it was last taken off the page */
    uint64_t recent_ns;
    float score;
    uint32_t uid;
    bool redescribed; /* its cgroup or uid has changed on the page, and that is not yet paid for */
    uint32_t unmeasured;   /* the events that none of its rows has measured, as in a row */
    uint64_t described_ns; /* the age of cgroup and uid, for pmu_process_info */
    struct shared_text *cgroup;
    char *labels; /* rendered by the first scrape that needs them */
    struct series *prev, *next;
    UT_hash_handle hh;
    uint32_t pid, tid;
    char name[];
};

static_assert(offsetof(struct series, name) - offsetof(struct series, pid) ==
                  offsetof(struct series_key, name),
              "a series ends in its key");

static inline bool series_has_column(const struct series *series, size_t column)
{
    return column < COLUMN_FIRST_EVENT ||
           !(series->unmeasured >> (column - COLUMN_FIRST_EVENT) & 1);
}

struct scope_limits {
    uint64_t series, min_age_ns, retain_ns;
};

struct series_list {
    struct series **items;
    size_t count, capacity;
};

struct scope {
    struct scope_limits limits;
    size_t columns;
    struct series *by_key;
    struct shared_text *cgroups; /* of its series */
    struct series_list exported;
    struct series_list waiting; /* touched, and leaving or not exported */
    size_t young_count;         /* how many of them the last admission left waiting */
    struct series *dormant;     /* gone, kept for their totals; oldest first */
    size_t dormant_count;
    size_t name_bytes; /* of all in the table */
    struct turnover turnover;
    uint64_t first_fill;            /* how many were exported outside that limit */
    struct series *all;             /* the sum of them, with no totals */
    struct series *other, *unknown; /* NULL in the scopes that have none */
    uint64_t omitted;               /* active but left out, as of the last scrape */
};

void scope_init(struct scope *scope, size_t columns, bool has_other);

/* Gives each new column the counts of the old one that `sources` names, or none for NO_COLUMN. */
void scope_change_columns(struct scope *scope, const int32_t *sources, size_t columns);
void scope_destroy(struct scope *scope);

/* `hint` may be the one. A new series must be given counts at once. */
struct series *scope_find(struct scope *scope, const struct series_key *key, struct series *hint);
struct series *scope_add(struct scope *scope, const struct series_key *key);
void scope_count(struct scope *scope, struct series *series, const uint64_t *counts,
                 uint64_t now_ns);

/* Gives it totals, unless it has them from before. The caller lists it in `exported`. */
void scope_export(const struct scope *scope, struct series *series);
/* Undoes that, and releases it. The caller takes it out of `exported`. */
void scope_withdraw(struct scope *scope, struct series *series, uint64_t now_ns);

/* Whether its names take so much memory that it should keep only the series that it must. */
bool scope_is_over_its_bytes(const struct scope *scope);

/* Moves a live thread's hold from one series to another; either may be NULL. */
void scope_move_hold(struct scope *scope, struct series *from, struct series *to, uint64_t now_ns);

/* Brings `recent` up to date. */
void scope_decay(const struct scope *scope, struct series *series, uint64_t now_ns);

/* Lets go of a series if nothing needs it any more. One that has a total is kept for a while, so
 * that its labels continue it if they return. */
void scope_release(struct scope *scope, struct series *series);
