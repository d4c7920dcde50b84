/* Sums snapshots into frames, finely enough for a table of any scope to be gathered from them. One
 * frame is open and takes snapshots, while the one before it is shown. */
#pragma once

#include "base/cleanup.h"
#include "top/choice.h"
#include "top/frame.h"
#include "top/subject.h"

struct process;
struct ledger_cpu;

constexpr int KEY_NAME_SIZE = (TASK_NAME_SIZE + 7) / 8 * 8; /* so that the key has no padding */

struct entry_key {
    uint64_t thread;
    struct subject *cgroup;
    uint32_t pid, tid;
    char thread_name[KEY_NAME_SIZE], process_name[KEY_NAME_SIZE];
};

/* One thread under one set of labels, or one CPU in one state. */
struct entry {
    struct tally *open, *shown;
    struct subject *subjects[TOP_SCOPE_COUNT]; /* NULL where it does not belong */
    struct process *process;                   /* NULL unless it is a thread's */
    uint64_t thread_started_ns;
    uint64_t latest_frame;
    uint32_t uid;
    uint32_t place; /* in the ledger's list */
    bool thread_ended, cpu_idle;
    UT_hash_handle hh;
    struct entry_key key;
};

struct ledger {
    const struct choice *choice;
    unsigned scopes; /* mask of those that will be gathered */
    bool keeps_history;

    struct frame open, shown;
    uint64_t frame_number; /* of the shown one; the first is 1 */
    uint64_t snapshot_number;
    struct entry *entries;
    VECTOR(struct entry *) list; /* the same, oldest first; NULL where one was dropped */
    struct entry **recent; /* by thread number, modulo RECENT_THREADS; in front of `entries` */
    struct process *processes;
    struct ledger_cpu *cpus;
    struct subjects subjects;
};

#define EVERY_SCOPE ((1U << TOP_SCOPE_COUNT) - 1)

/* Borrows the choice. */
struct ledger *ledger_new(const struct choice *choice, unsigned scopes, bool keeps_history);
void ledger_free(struct ledger *ledger);
DEFINE_CLEANUP(struct ledger *, ledger_free)

/* Drops the open frame, and opens one that starts where the snapshot ends. If the columns have
 * changed, the shown frame goes too. */
void ledger_restart(struct ledger *ledger, const struct snapshot *snapshot);

/* The snapshot must have the open frame's columns. */
void ledger_add(struct ledger *ledger, const struct snapshot *snapshot);

/* The entry at a place in `list`, or NULL. For a walk through all of them, in which the time goes
 * in waiting for memory, it also starts to fetch the next ones. */
struct entry *ledger_walk(const struct ledger *ledger, size_t place);

/* Shows the open frame, whose last snapshot this was, and opens the next. */
void ledger_turn(struct ledger *ledger, const struct snapshot *snapshot);
