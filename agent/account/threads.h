/* The threads that have run. The kernel keeps nothing per thread, so what spans a thread's records
 * is worked out here. Each drain notes all of its records first, then settles each of them. */
#pragma once

#include "account/snapshot.h"
#include "base/table.h"
#include "records.h"

struct thread {
    struct thread_identity {
        uint64_t task, started_ns;
    } identity;
    uint64_t serial;
    uint64_t last_drain;
    uint32_t flags; /* of all its records */

    /* From its newest record that had them, for orphaned records. */
    uint64_t named_ns, process_started_ns;
    uint32_t pid, tid;
    union task_name process_name;

    /* On the scale of the kernel's lifetime wait for it. */
    uint64_t wait_reached_ns, wait_given_ns;
    uint64_t wait_in_records_ns; /* of this drain, not yet settled */
    uint64_t first_drain, gapless_epoch;

    UT_hash_handle hh;
};

struct threads {
    struct thread *table;
    struct thread *sweep_next;
    struct thread_list {
        struct thread **items;
        size_t count, capacity;
    } exited, exited_before;
    uint64_t drain, last_serial;
    uint64_t epoch; /* changes whenever records may be missing */
    bool was_incomplete;
};

/* `incomplete` if some stints of this drain have no record. */
void threads_begin_drain(struct threads *threads, bool incomplete);
struct thread *threads_note(struct threads *threads, const struct task_record *record);

/* The wait to report for a record. The kernel also adds to a thread's wait between its stints,
 * when it moves it to another CPU's queue; that part goes to the first record settled. */
uint64_t thread_settle_wait(const struct threads *threads, struct thread *thread,
                            const struct task_record *record);

/* Forgets the threads that are gone, and lists them in the snapshot. */
void threads_end_drain(struct threads *threads, struct snapshot *snapshot);
void threads_destroy(struct threads *threads);
