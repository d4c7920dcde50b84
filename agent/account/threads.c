#include "account/threads.h"

#include <errno.h>
#include <sched.h>
#include <sys/param.h>

constexpr int SWEEP_DRAINS = 512; /* to ask the kernel about every thread once */
constexpr int SWEEP_LEAST = 4;

void threads_begin_drain(struct threads *threads, bool incomplete)
{
    if (!threads->recent)
        threads->recent = memory_new(RECENT_TIDS, sizeof(struct thread *));
    threads->drain++;
    if (incomplete || threads->was_incomplete)
        threads->epoch++;
    threads->was_incomplete = incomplete;
}

static uint32_t take_slot(struct threads *threads)
{
    return threads->free_slots.count ? threads->free_slots.items[--threads->free_slots.count]
                                     : ++threads->last_slot;
}

static struct thread *find_or_add(struct threads *threads, const struct task_record *record)
{
    struct thread_identity identity = {record->key.task, record->key.started_ns};
    struct thread *thread;

    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it hashes by the byte */
    HASH_FIND(hh, threads->by_identity, &identity, sizeof(identity), thread);
    if (thread)
        return thread;

    thread = memory_new(1, sizeof(*thread));
    thread->identity = identity;
    thread->serial = ++threads->last_serial;
    thread->slot = take_slot(threads);
    thread->origin = thread->given = record->first;
    thread->gapless_epoch = threads->epoch - threads->was_incomplete;
    HASH_ADD(hh, threads->by_identity, identity, sizeof(identity), thread);
    return thread;
}

static void leave_recent(struct threads *threads, const struct thread *thread)
{
    if (threads->recent[thread->recent_at] == thread)
        threads->recent[thread->recent_at] = nullptr;
}

static struct thread *thread_of(struct threads *threads, const struct task_record *record)
{
    uint16_t at = record->tid % RECENT_TIDS;
    struct thread *thread = threads->recent[at];

    if (thread && thread->identity.task == record->key.task &&
        thread->identity.started_ns == record->key.started_ns)
        return thread;
    thread = find_or_add(threads, record);
    leave_recent(threads, thread);
    thread->recent_at = at;
    return threads->recent[at] = thread;
}

void threads_prefetch(const struct threads *threads, const struct task_record *record)
{
    const struct thread *thread = threads->recent[record->tid % RECENT_TIDS];

    if (thread)
        memory_prefetch(thread, offsetof(struct thread, hh));
}

/* What a record counted, less the part of a wait that was reported while it lasted. */
static uint64_t own_count(const struct thread *thread, const struct task_record *record, int count)
{
    uint64_t own = record->charged.of[count], shown = thread->wait_shown_before_drain_ns;

    if (count == LIFE_WAIT_NS && shown > record->first.of[count])
        own -= MIN(own, shown - record->first.of[count]);
    return own;
}

struct thread *threads_note(struct threads *threads, const struct task_record *record)
{
    struct thread *thread = thread_of(threads, record);

    if (record->exited_ns && !thread->first_exit_ns)
        *vector_extend(&threads->exited, 1) = thread;
    if (record->exited_ns && (!thread->first_exit_ns || record->exited_ns < thread->first_exit_ns))
        thread->first_exit_ns = record->exited_ns;
    thread->last_opened_ns = MAX(thread->last_opened_ns, record->opened_ns);
    thread->flags |= record->flags & THREAD_FLAGS;
    if (thread->last_drain != threads->drain) {
        thread->last_noted = 0;
        thread->cgroup_id_before_drain = thread->cgroup_id;
        thread->wait_shown_before_drain_ns = thread->wait_shown_ns;
    }
    if (record->flags & RECORD_WAITING)
        thread->wait_shown_ns = record->last.of[LIFE_WAIT_NS];
    thread->last_drain = threads->drain;
    thread->has_recovered |= record->flags & RECORD_RECOVERED;
    if (!(record->flags & RECORD_ORPHANED) && record->opened_ns >= thread->named_ns) {
        thread->named_ns = record->opened_ns;
        thread->process_started_ns = record->process_started_ns;
        thread->cgroup_id = record->key.cgroup_id;
        thread->pid = record->pid;
        thread->tid = record->tid;
        thread->process_name = record->key.process_name;
    }
    for (int count = 0; count < LIFE_COUNTS; count++) {
        uint64_t origin = MIN(thread->origin.of[count], record->first.of[count]);

        /* The record that ends a wait from before our time must not bring all of it in. */
        if (count == LIFE_WAIT_NS && thread->flags & RECORD_EARLY_WAIT)
            origin = thread->origin.of[count];
        /* Its earliest record may come late, from a CPU that was flushed first. */
        thread->given.of[count] -= thread->origin.of[count] - origin;
        thread->origin.of[count] = origin;
        thread->reached.of[count] = MAX(thread->reached.of[count], record->last.of[count]);
        thread->in_records.of[count] += own_count(thread, record, count);
    }
    return thread;
}

struct life thread_settle(const struct threads *threads, struct thread *thread,
                          const struct task_record *record)
{
    /* Threads that call exec in turn share a start time, and may come to share an address. */
    bool is_address_shared =
        thread->first_exit_ns && thread->last_opened_ns > thread->first_exit_ns;
    uint64_t cpu_due = thread->reached.of[LIFE_CPU_NS] - thread->given.of[LIFE_CPU_NS];
    bool ran_unwatched = threads->may_run_unwatched && cpu_due > thread->in_records.of[LIFE_CPU_NS];
    struct life settled;

    thread->has_recovered &= !(record->flags & RECORD_RECOVERED);

    for (int count = 0; count < LIFE_COUNTS; count++) {
        uint64_t own = own_count(thread, record, count);
        uint64_t due = thread->reached.of[count] - thread->given.of[count];

        thread->in_records.of[count] -= own;
        /* Leaves the thread's other records of this drain their own counts. */
        due -= MIN(due, thread->in_records.of[count]);
        /* Holds the gap back: for the recovered record, or because it may be unwatched time. */
        if (thread->has_recovered || ran_unwatched)
            due = MIN(due, own);
        thread->given.of[count] += due;
        /* Drops the gap, which may have been counted as (unknown). */
        if (thread->gapless_epoch != threads->epoch)
            due = MIN(due, own);
        settled.of[count] = is_address_shared ? own : due;
    }
    if (!thread->has_recovered)
        thread->gapless_epoch = threads->epoch;
    return settled;
}

static void forget(struct threads *threads, struct thread *thread, struct snapshot *snapshot)
{
    *vector_extend(&snapshot->departed, 1) = thread->slot;
    *vector_extend(&threads->free_slots, 1) = thread->slot;
    leave_recent(threads, thread);
    if (threads->sweep_next == thread)
        threads->sweep_next = thread->hh.next;
    HASH_DEL(threads->by_identity, thread);
    free(thread);
}

static bool is_gone(const struct threads *threads, const struct thread *thread)
{
    uint32_t idle_drains = threads->drain - thread->last_drain;

    if (thread->first_exit_ns || idle_drains < 2)
        return false;
    if (!thread->tid)
        return idle_drains > SWEEP_DRAINS;
    return sched_getscheduler((pid_t)thread->tid) < 0 && errno == ESRCH;
}

/* Finds the threads whose exit was in a lost record, or that took their leader's place in exec. */
static void sweep(struct threads *threads, struct snapshot *snapshot)
{
    uint32_t count = HASH_COUNT(threads->by_identity) / SWEEP_DRAINS + SWEEP_LEAST;

    /* A round of the sweep leaves out threads that came after it began, or it might never end. */
    if (!threads->sweep_next || threads->sweep_next->serial > threads->sweep_last_serial) {
        threads->sweep_next = threads->by_identity;
        threads->sweep_last_serial = threads->last_serial;
    }
    while (count > 0 && threads->sweep_next && threads->by_identity) {
        struct thread *thread = threads->sweep_next;

        threads->sweep_next = thread->hh.next;
        if (is_gone(threads, thread))
            forget(threads, thread, snapshot);
        else
            count--;
    }
}

void threads_end_drain(struct threads *threads, struct snapshot *snapshot)
{
    /* A thread stays for one drain after its exit, in case a CPU that was flushed earlier ran it.
     */
    struct thread_list done = threads->exited_before;

    for (size_t i = 0; i < done.count && threads->by_identity; i++)
        forget(threads, done.items[i], snapshot);
    done.count = 0;
    threads->exited_before = threads->exited;
    threads->exited = done;
    sweep(threads, snapshot);
}

void threads_destroy(struct threads *threads)
{
    hash_destroy(threads->by_identity, free);
    free(threads->recent);
    free(threads->free_slots.items);
    free(threads->exited.items);
    free(threads->exited_before.items);
    *threads = (struct threads){};
}
