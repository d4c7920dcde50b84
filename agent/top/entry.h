/* Finding, making and dropping a ledger's entries. For ledger.c alone. */
#pragma once

#include "top/ledger.h"

constexpr int RECENT_THREADS = 1 << 15;

struct process {
    struct subject_id id;
    const struct entry *latest; /* has the name and cgroup that it was last seen with */
    uint64_t latest_opened_ns;
    uint64_t ended_in; /* the number of that snapshot, or 0 */
    uint32_t entries;
    UT_hash_handle hh;
};

struct ledger_cpu {
    uint64_t columns;
    struct entry *states[2]; /* busy, idle */
};

/* Most rows of a snapshot share a few cgroups, whose paths are long. */
struct cgroup_cache {
    struct cached_cgroup {
        uint32_t offset;
        struct subject *cgroup;
    } slots[251];
};

/* With its two tallies. */
static inline size_t entry_size(const struct ledger *ledger)
{
    return sizeof(struct entry) + 2 * tally_size(&ledger->open);
}

/* Also notes what the row says of its thread and process. The cache starts zeroed, and serves one
 * snapshot. */
struct entry *entry_of_thread(struct ledger *ledger, const struct snapshot *snapshot,
                              const struct snapshot_row *row, struct cgroup_cache *cache);
struct entry *entry_of_cpu(struct ledger *ledger, uint32_t cpu, bool idle);
/* The one for all ended processes with the name and cgroup of `ended`. */
struct entry *entry_of_ended(struct ledger *ledger, const struct entry *ended);

/* With thousands of threads, the time goes in waiting for memory. This starts to fetch what
 * entry_of_thread will need for a later row. */
void entry_prefetch(const struct ledger *ledger, const struct snapshot_row *row);

void entry_drop(struct ledger *ledger, struct entry *entry);
/* Keeps the list from filling with dropped entries. Not during a walk. */
void entries_close_gaps(struct ledger *ledger);
