#include "break/trap.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "base/cleanup.h"
#include "counter/perf.h"
#include "libpmu/thread_perf.h"

/* A header page, and two for the one sample that matters. */
static size_t ring_size(void)
{
    return 3 * (size_t)getpagesize();
}

static bool may_run_on(const struct event_encoding *encoding, pid_t tid)
{
    cpu_set_t allowed[CPU_LIMIT / CPU_SETSIZE];

    if (sched_getaffinity(tid, sizeof(allowed), allowed) < 0)
        return true;
    cpu_list_for_each (cpu, &encoding->cpus)
        if (CPU_ISSET_S(cpu, sizeof(allowed), allowed))
            return true;
    return false;
}

/* Each kind of core would count to N by itself. */
static int choose_encoding(const struct event *event, pid_t tid,
                           const struct event_encoding **chosen, struct error *error)
{
    *chosen = nullptr;
    for (size_t i = 0; i < event->encoding_count; i++) {
        if (!may_run_on(&event->encodings[i], tid))
            continue;
        if (*chosen)
            return error_set(error, EINVAL,
                             "%s and %s count %s apart; keep the thread on one kind of core with "
                             "taskset",
                             (*chosen)->pmu, event->encodings[i].pmu, event->spec);
        *chosen = &event->encodings[i];
    }
    return *chosen ? 0 : error_set(error, EINVAL, "no CPU of this thread counts %s", event->spec);
}

int trap_set(struct trap *trap, const struct event *event, uint64_t count, pid_t tid, bool at_exec,
             struct error *error)
{
    const struct event_encoding *encoding;
    struct perf_event_attr attr;
    int result = choose_encoding(event, tid, &encoding, error);

    *trap = (struct trap){.fd = -1};
    if (result < 0)
        return result;
    event_fill_attr(event, encoding, &attr);
    attr.sample_period = count;
    attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN;
    attr.exclude_callchain_kernel = attr.exclude_kernel;
    attr.wakeup_events = 1;
    attr.pinned = true; /* taking turns, it would miss events */
    attr.disabled = true;
    attr.enable_on_exec = at_exec;
    if ((trap->fd = perf_open_attr(&attr, tid, -1, -1)) < 0)
        return thread_perf_explain(event, &attr, tid, trap->fd, error);

    /* Mapped writable, the ring never overwrites its first record. */
    void *ring = mmap(nullptr, ring_size(), PROT_READ | PROT_WRITE, MAP_SHARED, trap->fd, 0);

    if (ring == MAP_FAILED)
        return error_set(error, errno, "cannot map the counter's ring: %m; raise `ulimit -l`");
    trap->ring = ring;
    if ((result = thread_perf_signal(trap->fd, tid, SIGSTOP, error)) < 0)
        return result;
    if (!at_exec && ioctl(trap->fd, PERF_EVENT_IOC_ENABLE, 0) < 0)
        return error_set(error, errno, "cannot start counting %s: %m", event->spec);
    return 0;
}

void trap_close(struct trap *trap)
{
    if (trap->ring)
        munmap(TAKE_PTR(trap->ring), ring_size());
    closep(&trap->fd);
}

const struct trap_sample *trap_sample(const struct trap *trap)
{
    const char *data = (const char *)trap->ring + trap->ring->data_offset;
    uint64_t head = __atomic_load_n(&trap->ring->data_head, __ATOMIC_ACQUIRE);

    for (uint64_t at = 0; at < head;) {
        const struct trap_sample *record = (const void *)(data + at);

        if (record->header.type == PERF_RECORD_SAMPLE)
            return record;
        at += record->header.size;
    }
    return nullptr;
}

int trap_read(const struct trap *trap, uint64_t *count, struct error *error)
{
    if (read(trap->fd, count, sizeof(*count)) != sizeof(*count))
        return error_set(error, EBUSY,
                         "pinned or exclusive users leave no counter free; see `pmuctl info`");
    return 0;
}

void trap_disarm(const struct trap *trap)
{
    ioctl(trap->fd, PERF_EVENT_IOC_DISABLE, 0);
}
