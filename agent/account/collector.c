#include "account/collector.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <malloc.h>
#include <sys/epoll.h>

#include "account/flush.h"
#include "account/overview.h"
#include "account/rows.h"
#include "account/unwatched.h"
#include "base/clock.h"
#include "base/kernel.h"
#include "base/log.h"
#include "counter/topology.h"

#define KVM_CHECK_NS (200 * NS_PER_MS)
#define TRIM_PERIOD_NS (5 * NS_PER_SECOND)

constexpr int ASSUMED_SAMPLE_LIMIT = 2000; /* low, but above one in any tick */
constexpr int KEPT_FREE_BYTES = 4 << 20;

struct collector {
    const struct count_request *request;
    struct counter_plan plan;
    struct cpu_context context;
    struct watched_cpu *cpus;
    size_t cpu_count;
    struct cpu_description *descriptions; /* by CPU id */
    struct uncore uncore;
    struct ring_buffer *notices;
    bool drain_wanted;
    VECTOR(uint64_t) relabelled; /* processes, by when they started */
    struct row_maker rows;
    struct snapshot snapshot;
    struct event_health health[TASK_EVENT_LIMIT];
    uint64_t missed_renames;
    bool hides_guests;
    uint64_t asked_of_guests_ns, trimmed_ns;
    int wake_fd; /* an epoll of the notices and of the CPUs' throttling */
    int online_fd;
    int sample_limit_fd; /* closing one at each drain would have RCU wake an idle CPU */
};

static int take_notice(void *context, void *data, size_t)
{
    struct collector *collector = context;
    const struct notice *notice = data;

    if (notice->head.kind == NOTICE_CGROUP)
        cgroups_learn(&collector->rows.cgroups, notice->head.subject, notice->path, clock_now_ns());
    if (notice->head.kind == NOTICE_RELABELLED)
        *vector_extend(&collector->relabelled, 1) = notice->head.subject;
    collector->drain_wanted |=
        notice->head.kind == NOTICE_DRAIN || cgroups_need_a_drain(&collector->rows.cgroups);
    return 0;
}

static void take_notices(struct collector *collector)
{
    collector->drain_wanted = false;
    ring_buffer__consume(collector->notices);
    /* Until a drain changes its period, such a counter is stopped again after every tick. */
    for (size_t i = 0; i < collector->cpu_count; i++)
        collector->drain_wanted |= cpu_counters_were_throttled(&collector->cpus[i].counters);
}

/* Not between a drain's flushes and its reading of the banks, since it flushes too. */
static void relabel_running_threads(struct collector *collector)
{
    while (collector->relabelled.count) {
        uint64_t process_started_ns = collector->relabelled.items[--collector->relabelled.count];

        for (size_t i = 0; i < collector->cpu_count; i++)
            cpu_relabel(&collector->cpus[i], &collector->context, process_started_ns);
    }
}

/* The kernel lowers perf_event_max_sample_rate whenever it finds interrupts slow. Once that allows
 * only one in a tick, any interrupt stops its counter until the next tick. */
static void follow_sample_limit(struct collector *collector)
{
    struct cpu_context *context = &collector->context;
    uint32_t hardware = collector->plan.hardware;
    char text[32] = "";

    if (!hardware || !collector->plan.wants_interrupts)
        return;
    context->sample_limit = pread(collector->sample_limit_fd, text, sizeof(text) - 1, 0) > 0
                                ? strtoull(text, nullptr, 10)
                                : ASSUMED_SAMPLE_LIMIT;

    bool too_low = context->sample_limit <= clock_ticks_per_second();

    if (too_low && !context->never_interrupt)
        log_message("kernel.perf_event_max_sample_rate is %" PRIu64 ", too low for overflow "
                    "accounting; hardware events are read at every switch until it is raised",
                    context->sample_limit);
    context->never_interrupt = too_low ? hardware : 0;
}

/* True if KVM has begun or ceased to need events that leave guests out, as when its module is
 * loaded again. */
static bool follow_kvm(struct collector *collector)
{
    uint64_t now_ns = clock_now_ns();
    bool hid_guests = collector->hides_guests;

    if (!collector->plan.hardware || now_ns - collector->asked_of_guests_ns < KVM_CHECK_NS)
        return false;
    collector->asked_of_guests_ns = now_ns;
    collector->hides_guests = perf_hides_guests();
    if (collector->hides_guests && !hid_guests)
        log_message("KVM's mediated PMU is on, so hardware events leave out the time in guests");
    return collector->hides_guests != hid_guests;
}

static int load_programs(struct collector *collector, struct error *error)
{
    const struct count_request *request = collector->request;
    struct programs *programs = &collector->context.programs;
    struct cpu_list online;
    int result = topology_read_cpus(&online, "online", error);

    if (result < 0)
        return result;
    cpu_list_for_each (cpu, &online)
        if (!cpu_list_has(&request->cpus, cpu))
            cpu_list_remove(&online, cpu);
    result = counter_plan_make(&collector->plan, &request->events, &online,
                               request->settings.skip_unsupported,
                               request->settings.accounting == ACCOUNTING_OVERFLOW, error);
    if (result < 0)
        return result;

    struct program_needs needs = {
        .cpu_limit = request->cpu_limit,
        .online_cpus = cpu_list_count(&online),
        .events = collector->plan.count,
        .tracepoints = collector->plan.tracepoints,
        .records = (uint32_t)request->settings.max_records,
        .overflows = collector->plan.wants_interrupts,
        .mark_descendants = request->settings.mark_descendants,
    };

    if ((result = programs_open(programs, &needs, error)) < 0)
        return result;
    collector->notices = ring_buffer__new(programs->notices_fd, take_notice, collector, nullptr);
    if (!collector->notices || (collector->wake_fd = epoll_create1(EPOLL_CLOEXEC)) < 0 ||
        epoll_ctl(collector->wake_fd, EPOLL_CTL_ADD, programs->notices_fd,
                  &(struct epoll_event){.events = EPOLLIN}) < 0)
        return kernel_explain(-errno, "listen to", error);
    return 0;
}

/* A CPU may lack an event, but not all of them: the plan's trial opened it on its own. */
static int check_opened(const struct collector *collector, struct error *error)
{
    uint32_t open = 0;
    bool lacks_ring = false;

    for (size_t i = 0; i < collector->cpu_count; i++) {
        open |= collector->cpus[i].counters.open;
        lacks_ring |= collector->cpus[i].counters.lacks_ring;
    }
    for (size_t i = 0; i < collector->cpu_count; i++)
        mask_for_each (event, collector->cpus[i].counters.lacking & ~open)
            return perf_explain(collector->plan.events[event],
                                collector->cpus[i].counters.items[event].fd, error);
    if (lacks_ring)
        log_message("other tools hold all the locked memory that perf allows, so hardware events "
                    "are read at every switch; raise its limit (ulimit -l, "
                    "LimitMEMLOCK=), or grant CAP_IPC_LOCK");
    return 0;
}

static int start(struct collector *collector, struct error *error)
{
    const struct count_request *request = collector->request;
    const struct programs *programs = &collector->context.programs;
    struct snapshot *snapshot = &collector->snapshot;

    overview_describe_events(snapshot, &request->events, &collector->plan);
    snapshot->columns.items[COLUMN_WAIT_TIME].available = programs->kernel_counts_waits;
    for (uint32_t event = 0; event < collector->plan.count; event++)
        collector->health[event].may_be_filtered =
            silence_is_suspect(collector->plan.events[event]);
    collector->online_fd = unwatched_open(request);
    if (collector->plan.hardware && collector->plan.wants_interrupts)
        collector->sample_limit_fd = open(PERF_SAMPLE_LIMIT_PATH, O_RDONLY | O_CLOEXEC);
    topology_describe(collector->descriptions, request->cpu_limit);
    follow_sample_limit(collector);
    follow_kvm(collector);
    cgroups_open(&collector->rows.cgroups);
    malloc_trim(0); /* of the kernel's BTF, which is larger than all that stays */

    /* Reading this clock makes the kernel add up our CPU time, so the loading is not counted. */
    clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    snapshot->time_ns = collector->rows.waiters.started_ns = clock_now_ns();
    cpu_list_for_each (id, &request->cpus) {
        struct watched_cpu *cpu = &collector->cpus[collector->cpu_count++];

        cpu->id = cpu->counters.cpu = id;
        cpu->counters.plan = &collector->plan;
        cpu->counters.hooks = (struct counter_hooks){programs->counters_fd, programs->overflow_fd,
                                                     collector->wake_fd};
        /* Only a tick resets the count of interrupts at which the kernel throttles. */
        cpu->counters.avoids_interrupts = cpu_list_has(&request->tickless, id);

        int result = cpu_start(cpu, &collector->context, error);

        if (result < 0)
            return result;
    }
    return check_opened(collector, error)
               ?: uncore_open(&collector->uncore, &request->events, &collector->plan, error);
}

int collector_open(struct collector **opened, const struct count_request *request,
                   struct error *error)
{
    CLEANUP(collector_closep) struct collector *collector = memory_new(1, sizeof(*collector));

    collector->request = request;
    collector->context.settings = &request->settings;
    collector->cpus = memory_new(cpu_list_count(&request->cpus), sizeof(*collector->cpus));
    collector->descriptions = memory_new(request->cpu_limit, sizeof(*collector->descriptions));
    collector->rows.cgroups.mount.fd = -1;
    collector->wake_fd = collector->online_fd = collector->sample_limit_fd = -1;
    snapshot_init(&collector->snapshot);

    int result = kernel_prepare(error);

    if (result < 0 || (result = load_programs(collector, error)) < 0 ||
        (result = start(collector, error)) < 0)
        return result;
    *opened = TAKE_PTR(collector);
    return 0;
}

void collector_close(struct collector *collector)
{
    for (size_t i = 0; i < collector->cpu_count; i++)
        cpu_counters_close(&collector->cpus[i].counters);
    closep(&collector->wake_fd);
    closep(&collector->online_fd);
    closep(&collector->sample_limit_fd);
    uncore_close(&collector->uncore);
    ring_buffer__free(collector->notices);
    programs_close(&collector->context.programs);
    row_maker_destroy(&collector->rows);
    snapshot_destroy(&collector->snapshot);
    counter_plan_destroy(&collector->plan);
    free(collector->relabelled.items);
    free(collector->descriptions);
    free(collector->cpus);
    free(collector);
}

static void describe_new_cpus(struct collector *collector)
{
    for (size_t i = 0; i < collector->cpu_count; i++) {
        const struct watched_cpu *cpu = &collector->cpus[i];

        if (cpu->flushed && cpu->online && cpu->wants_counters &&
            !collector->descriptions[cpu->id].model[0])
            topology_describe(collector->descriptions, collector->request->cpu_limit);
    }
}

/* malloc keeps the small blocks that a burst has freed, unless they are at the heap's end. */
static void give_back_memory(struct collector *collector)
{
    if (collector->snapshot.time_ns - collector->trimmed_ns < TRIM_PERIOD_NS)
        return;
    collector->trimmed_ns = collector->snapshot.time_ns;
    if (mallinfo2().fordblks > KEPT_FREE_BYTES)
        malloc_trim(0);
}

const struct snapshot *collector_drain(struct collector *collector)
{
    struct snapshot *snapshot = &collector->snapshot;
    struct programs *programs = &collector->context.programs;
    uint64_t missed_renames = programs_missed_renames(programs);

    snapshot_reset(snapshot);
    follow_sample_limit(collector);
    unwatched_find(collector->online_fd, collector->request, &snapshot->unwatched);

    /* As close to the flushes as can be. */
    uint64_t now_ns = clock_now_ns();

    snapshot->span_ns = now_ns - snapshot->time_ns;
    snapshot->time_ns = now_ns;
    snapshot->wall_ns = clock_read_ns(CLOCK_REALTIME);
    snapshot->lost[LOSS_MISSED_RENAME] = missed_renames - collector->missed_renames;
    if (snapshot->lost[LOSS_MISSED_RENAME])
        snapshot->lost_ns[LOSS_MISSED_RENAME] =
            snapshot->lost[LOSS_MISSED_RENAME] * NS_PER_SECOND / clock_ticks_per_second();
    collector->missed_renames = missed_renames;

    flush_all(collector->cpus, collector->cpu_count, &collector->context);
    /* Only now is every cgroup in the closed banks sure to have been announced. */
    take_notices(collector);
    collector->rows.cgroups.notices = collector->notices;
    rows_make(&collector->rows, collector->cpus, collector->cpu_count, programs, snapshot);
    describe_new_cpus(collector);
    overview_add_cpus(snapshot, collector->cpus, collector->cpu_count, collector->descriptions);
    overview_add_events(snapshot, collector->cpus, collector->cpu_count, collector->descriptions,
                        collector->health);
    overview_add_uncore(snapshot, &collector->request->events, &collector->uncore);

    bool reopen = follow_kvm(collector);

    for (size_t i = 0; i < collector->cpu_count; i++) {
        if (reopen)
            cpu_reopen(&collector->cpus[i], &collector->context);
        else if (collector->cpus[i].flushed)
            cpu_maintain(&collector->cpus[i], &collector->context);
    }
    relabel_running_threads(collector);
    programs_allow_relabelled_notices(programs);
    give_back_memory(collector);
    return snapshot;
}

bool collector_uses_hardware(const struct collector *collector)
{
    return collector->plan.hardware != 0;
}

int collector_pause(struct collector *collector, bool paused, struct error *error)
{
    for (size_t i = 0; i < collector->cpu_count && collector_uses_hardware(collector); i++) {
        collector->cpus[i].counters.without_hardware = paused;
        cpu_reopen(&collector->cpus[i], &collector->context);
    }
    uncore_close(&collector->uncore);
    return paused ? 0
                  : uncore_open(&collector->uncore, &collector->request->events, &collector->plan,
                                error);
}

void collector_take_over(struct collector *collector, struct collector *predecessor)
{
    /* An event that has counted is not filtered, however rare it is. */
    for (uint32_t ours = 0; ours < collector->plan.count; ours++)
        for (uint32_t theirs = 0; theirs < predecessor->plan.count; theirs++)
            if (strcmp(collector->plan.events[ours]->spec,
                       predecessor->plan.events[theirs]->spec) == 0)
                collector->health[ours].silence = predecessor->health[theirs].silence;
    collector_drain(collector);

    /* The threads' lifetime totals then fill the moment between the two drains. */
    struct row_maker unused = collector->rows;

    collector->rows = predecessor->rows;
    predecessor->rows = unused;
    estimates_destroy(&collector->rows.estimates);
}

int collector_counter_fd(const struct collector *collector, uint32_t cpu, int32_t column)
{
    uint32_t event = (uint32_t)(column - COLUMN_FIRST_EVENT);

    for (size_t i = 0; i < collector->cpu_count && event < collector->plan.count; i++)
        if (collector->cpus[i].id == cpu && collector->cpus[i].counters.open & 1U << event)
            return collector->cpus[i].counters.items[event].fd;
    return -1;
}

int collector_fd(const struct collector *collector)
{
    return collector->wake_fd;
}

bool collector_attend(struct collector *collector)
{
    take_notices(collector);
    relabel_running_threads(collector);
    return collector->drain_wanted;
}
