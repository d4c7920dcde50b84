/* From a configuration to open counters, and back. */
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "base/cleanup.h"
#include "counter/perf.h"
#include "libpmu/counters.h"
#include "libpmu/direct.h"
#include "libpmu/events.h"
#include "libpmu/overflow.h"
#include "libpmu/thread_perf.h"
#include "libpmu/watch.h"

thread_local uint64_t counters_thread_serial;

static const uint64_t NO_READER = UINT64_MAX;

/* Unlike pthread_atfork, the page also tells after _Fork and clone. */
static int mark_process(struct pmu_counters *counters)
{
    bool *page = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (page == MAP_FAILED)
        return failure(errno, "cannot map a page: %m");
    counters->same_process = page;
    *page = true;
    return madvise(page, 1, MADV_WIPEONFORK) < 0 ? failure(errno, "MADV_WIPEONFORK: %m") : 0;
}

static int make_members(struct pmu_counters *counters)
{
    const struct event_list *events = &counters->config.events;
    const struct event_encoding *encodings[PMU_EVENT_LIMIT];
    size_t group_count = 0;

    while (thread_events_group(events, group_count, encodings))
        group_count++;
    if (group_count == 0)
        return failure(EINVAL, "no kind of core has all of these events; open them apart");
    if (!(counters->members = calloc(group_count * events->count, sizeof(struct member))))
        return failure(ENOMEM, "out of memory");
    counters->group_count = group_count;
    for (size_t i = 0; i < counters_member_count(counters); i++)
        counters->members[i].fd = -1;
    return 0;
}

static int open_member(struct pmu_counters *counters, struct member *group, size_t index,
                       const struct event_encoding *encoding, pid_t tid, bool trial)
{
    const struct event *event = &counters->config.events.items[index];
    struct perf_event_attr attr;
    struct error error;

    event_fill_attr(event, encoding, &attr);
    attr.read_format =
        PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attr.sample_period = counters->config.periods[index];
    attr.precise_ip = 0; /* precise overflows come in batches */
    attr.disabled = index == 0;
    attr.enable_on_exec = trial;
    attr.exclusive = index == 0 && counters->config.exclusive;
    attr.pinned = attr.exclusive;
    if (counters->reader != NO_READER)
        direct_request(&attr);

    int fd = group[index].fd = perf_open_attr(&attr, tid, -1, index ? group->fd : -1);

    if (fd >= 0)
        return 0;

    CLEANUP(closep) int alone = index && fd == -EINVAL ? perf_open_attr(&attr, tid, -1, -1) : -1;

    if (alone >= 0)
        return failure(ENOSPC,
                       "%s does not fit on the PMU beside the %zu events before it; count "
                       "fewer at a time",
                       event->spec, index);
    return failure_keep(thread_perf_explain(event, &attr, tid, fd, &error), &error);
}

static int open_groups(struct pmu_counters *counters, pid_t tid, bool trial)
{
    const struct event_list *events = &counters->config.events;
    const struct event_encoding *encodings[PMU_EVENT_LIMIT];
    int result = 0;

    for (size_t group = 0; result == 0 && thread_events_group(events, group, encodings); group++)
        for (size_t i = 0; result == 0 && i < events->count; i++)
            result =
                open_member(counters, counters_group(counters, group), i, encodings[i], tid, trial);
    return result;
}

/* Arm's driver leaves a disabled leader out of its sums, unless exec would enable it, and so
 * accepts a group that is one too large ever to run. */
static int check_fit(struct pmu_counters *counters, pid_t tid)
{
    if (config_hardware_count(&counters->config) < 2)
        return 0;

    int result = open_groups(counters, tid, true);

    for (size_t i = 0; i < counters_member_count(counters); i++)
        closep(&counters->members[i].fd);
    return result;
}

/* Past the limit on locked memory, reads use the system call. */
static void map_for_direct_reads(struct pmu_counters *counters)
{
    for (size_t i = 0; counters->reader != NO_READER && i < counters->config.events.count; i++) {
        struct member *member = &counters->members[i];

        if (!member->page && !(member->page = perf_ring_map(member->fd)))
            counters->reader = NO_READER;
    }
}

static int set_up(struct pmu_counters *counters, const struct pmu_config *config, pid_t tid)
{
    static _Atomic uint64_t last_serial;
    struct error error;

    if (!counters_thread_serial)
        counters_thread_serial = ++last_serial;
    counters->config = *config;

    int result = thread_events_copy(&counters->config.events, &config->events, &error);

    result = failure_keep(result, &error) ?: mark_process(counters) ?: make_members(counters);
    if (result < 0)
        return result;

    counters->counts_opener = tid == 0 || tid == gettid();

    bool direct = counters->counts_opener && counters->group_count == 1 &&
                  config_hardware_count(config) == config->events.count;

    counters->reader = direct ? counters_thread_serial : NO_READER;
    result = check_fit(counters, tid) ?: open_groups(counters, tid, false) ?: pmu_clear(counters) ?: overflow_attach(counters);
    if (result == 0)
        map_for_direct_reads(counters);
    return result;
}

int pmu_open(struct pmu_counters **counters, const struct pmu_config *config, pid_t tid)
{
    if (!counters)
        return failure_null(counters);
    *counters = nullptr;
    if (!config)
        return failure_null(config);
    if (tid < 0)
        return failure(EINVAL, "%d is not a thread id; 0 means the calling thread", tid);

    int result = config_check_whole(config);

    if (result < 0)
        return result;
    if (!(*counters = calloc(1, sizeof(**counters))))
        return failure(ENOMEM, "out of memory");
    if ((result = set_up(*counters, config, tid)) < 0)
        pmu_close(TAKE_PTR(*counters));
    return result;
}

void pmu_close(struct pmu_counters *counters)
{
    if (!counters)
        return;

    /* A child has the descriptors but not the rings, whose addresses it may have used again. */
    bool ours = counters->same_process && *counters->same_process;

    if (counters->watch)
        watch_remove(counters->watch, !ours);
    for (size_t i = 0; i < counters_member_count(counters); i++) {
        struct member *member = &counters->members[i];

        if (ours && member->fd >= 0) {
            /* A child's copy of the descriptor would keep it on the PMU. */
            ioctl(member->fd, PERF_EVENT_IOC_DISABLE, 0);
            perf_ring_unmap(member->page);
        }
        closep(&member->fd);
    }
    if (counters->same_process)
        munmap(counters->same_process, 1);
    event_list_destroy(&counters->config.events);
    free(counters->members);
    free(counters);
}

const struct pmu_config *pmu_config_of(const struct pmu_counters *counters)
{
    return counters ? &counters->config : nullptr;
}
