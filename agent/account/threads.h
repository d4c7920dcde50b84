/* The threads that have run. The kernel keeps nothing per thread, so what spans a thread's records
 * is worked out here. Each drain notes all of its records first, then settles each of them. */
#pragma once

#include "base/hash.h"
#include "records.h"
#include "snapshot/snapshot.h"

constexpr int RECENT_TIDS = 1 << 15;

constexpr uint32_t THREAD_FLAGS = RECORD_PROCESS_EXITED | RECORD_DESCENDANT | RECORD_EARLY_WAIT;

struct thread {
    struct thread_identity {
        uint64_t task, started_ns;
    } identity;
    uint64_t serial;
    uint32_t slot;
    uint32_t last_drain, gapless_epoch;
    uint32_t last_noted; /* its place among this drain's records, from 1 */
    uint16_t recent_at;  /* the one place in `recent` that may lead here */
    uint8_t flags;       /* of all its records; see THREAD_FLAGS */
    bool has_recovered;  /* a record of this drain, not yet settled */

    /* From its newest record that had them, for orphaned records. */
    uint64_t named_ns, process_started_ns;
    uint32_t pid, tid;
    union task_name process_name;

    uint64_t cgroup_id, cgroup_id_before_drain;
    uint64_t first_exit_ns, last_opened_ns;

    struct life origin, reached; /* the lowest and highest lifetime totals in its records */
    struct life given;      /* how much of them has been reported, or is from before our time */
    struct life in_records; /* of this drain, and not yet settled */
    /* Its lifetime wait, with a wait in progress, as last reported and as of the drain before. */
    uint64_t wait_shown_ns, wait_shown_before_drain_ns;

    UT_hash_handle hh;
};

static_assert(THREAD_FLAGS <= UINT8_MAX && RECENT_TIDS - 1 <= UINT16_MAX);

struct threads {
    struct thread *by_identity;
    struct thread **recent; /* by tid modulo RECENT_TIDS; in front of `by_identity` */
    struct thread *sweep_next;
    struct thread_list {
        struct thread **items;
        size_t count, capacity;
    } exited, exited_before;
    VECTOR(uint32_t) free_slots;
    uint64_t last_serial, sweep_last_serial;
    uint32_t last_slot, drain;
    uint32_t epoch; /* changes whenever records may be missing */
    bool was_incomplete;
    bool may_run_unwatched; /* some CPU is or was online, and not watched */
};

/* `incomplete` if some stints of this drain have no record. */
void threads_begin_drain(struct threads *threads, bool incomplete);
/* With thousands of threads, the time goes in waiting for memory. This starts to fetch what
 * threads_note will need for a later record. */
void threads_prefetch(const struct threads *threads, const struct task_record *record);
struct thread *threads_note(struct threads *threads, const struct task_record *record);

/* The counts to report for a record.
 *
 * Invariant: once a drain's records are settled, a thread has been given the rise of its lifetime
 * totals from the lowest that any of its records had to the highest: given == reached. So nothing
 * is given twice, and what rose outside the records is not lost. Such a gap comes from a skipped
 * switch program, or from a wait on another CPU's queue. It goes to the record whose stint began
 * unseen, or else to the first one settled.
 *
 * A gap may also be a record that has yet to come, since CPUs are flushed in turn:
 *
 *     CPU 0                          CPU 1
 *     flushed
 *     the thread runs, 10 to 20
 *                                    the thread runs, 20 to 30
 *                                    flushed: the thread is given 20
 *     flushed by the next drain:
 *     its record is given 0
 *
 * There are two exceptions. A gap is dropped after a drain in which records ran out, since
 * (unknown) has it. And it is held back if it has CPU time while some CPU is not watched. */
struct life thread_settle(const struct threads *threads, struct thread *thread,
                          const struct task_record *record);

/* Its CPU time since the agent first saw it. */
static inline uint64_t thread_watched_ns(const struct thread *thread)
{
    return thread->reached.of[LIFE_CPU_NS] - thread->origin.of[LIFE_CPU_NS];
}

/* Forgets the threads that are gone, and lists them in the snapshot. */
void threads_end_drain(struct threads *threads, struct snapshot *snapshot);
void threads_destroy(struct threads *threads);
