#include "account/collector.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <malloc.h>

#include "account/flush.h"
#include "account/rows.h"
#include "account/status.h"
#include "base/clock.h"
#include "base/kernel.h"
#include "base/log.h"

enum {
    ASSUMED_SAMPLE_LIMIT = 2000, /* low, but above one in any tick */
    USUAL_BLOCK_BYTES = 4 << 20,
    BTF_BLOCK_BYTES = 12 << 20,
};

struct collector {
    const struct count_request *request;
    struct counter_plan plan;
    struct cpu_context context;
    struct counted_cpu *cpus;
    size_t cpu_count;
    struct cpu_description *descriptions; /* by CPU id */
    struct uncore uncore;
    struct ring_buffer *notices;
    bool drain_wanted;
    struct row_maker rows;
    struct snapshot snapshot;
    uint64_t missed_renames;
    int sample_limit_fd; /* closing one at each drain would have RCU wake an idle CPU */
};

static int take_notice(void *context, void *data, size_t size)
{
    struct collector *collector = context;
    const struct notice *notice = data;

    if (size > sizeof(notice->cgroup_id))
        cgroups_learn(&collector->rows.cgroups, notice->cgroup_id, notice->path, clock_now_ns());
    else
        collector->drain_wanted = true;
    return 0;
}

static uint32_t hardware_events(const struct counter_plan *plan)
{
    uint32_t mask = 0;

    for (uint32_t event = 0; event < plan->count; event++)
        mask |= plan->events[event]->kind == EVENT_HARDWARE ? 1U << event : 0;
    return mask;
}

/* The kernel lowers it whenever it finds interrupts slow. Once it allows only one in a tick, that
 * one already stops the counter until the next tick. */
static void follow_sample_limit(struct collector *collector)
{
    struct cpu_context *context = &collector->context;
    uint32_t hardware = hardware_events(&collector->plan);
    char text[32] = "";

    if (!hardware)
        return;
    context->sample_limit = pread(collector->sample_limit_fd, text, sizeof(text) - 1, 0) > 0
                                ? strtoull(text, NULL, 10)
                                : ASSUMED_SAMPLE_LIMIT;

    bool too_low = context->sample_limit <= clock_ticks_per_second();

    if (too_low && !context->never_interrupt && context->settings->accounting != ACCOUNTING_EXACT)
        log_message("kernel.perf_event_max_sample_rate is %" PRIu64 ", too low for overflow "
                    "accounting; hardware events are read at every switch until it is raised",
                    context->sample_limit);
    context->never_interrupt = too_low ? hardware : 0;
}

/* Once freed, they stay in the heap for reuse. Larger ones go back to the kernel. */
static void keep_blocks_up_to(int bytes)
{
    mallopt(M_MMAP_THRESHOLD, bytes);
    mallopt(M_TRIM_THRESHOLD, 2 * bytes);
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
                               request->settings.skip_unsupported, error);
    if (result < 0)
        return result;

    struct program_needs needs = {
        .cpu_limit = request->cpu_limit,
        .online_cpus = cpu_list_count(&online),
        .events = collector->plan.count,
        .records = (uint32_t)request->settings.max_records,
        .mark_descendants = request->settings.mark_descendants,
    };

    /* Loading reads the kernel's BTF twice, which is larger than all that stays. */
    keep_blocks_up_to(BTF_BLOCK_BYTES);
    if ((result = programs_open(programs, &needs, error)) < 0)
        return result;
    collector->notices = ring_buffer__new(programs->notices_fd, take_notice, collector, NULL);
    return collector->notices ? 0 : kernel_explain(-errno, "listen to", error);
}

static int start(struct collector *collector, struct error *error)
{
    const struct count_request *request = collector->request;
    struct snapshot *snapshot = &collector->snapshot;

    status_describe_events(snapshot, &request->events, &collector->plan);
    snapshot->columns.items[COLUMN_WAIT_TIME].counted =
        collector->context.programs.kernel_counts_waits;
    topology_describe(collector->descriptions, request->cpu_limit);
    follow_sample_limit(collector);
    cgroups_open(&collector->rows.cgroups);
    keep_blocks_up_to(USUAL_BLOCK_BYTES);
    malloc_trim(0);

    /* Asking brings our own CPU time up to date, so that none of the loading is counted. */
    clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    snapshot->time_ns = clock_now_ns();
    cpu_list_for_each (id, &request->cpus) {
        struct counted_cpu *cpu = &collector->cpus[collector->cpu_count++];

        cpu->id = cpu->counters.cpu = id;
        cpu->counters.plan = &collector->plan;
        cpu->counters.hooks = collector->context.programs.hooks;

        int result = cpu_start(cpu, &collector->context, error);

        if (result < 0)
            return result;
    }
    return uncore_open(&collector->uncore, &request->events, &collector->plan, error);
}

int collector_open(struct collector **opened, const struct count_request *request,
                   struct error *error)
{
    CLEANUP(collector_closep) struct collector *collector = memory_new(1, sizeof(*collector));

    collector->request = request;
    collector->context.settings = &request->settings;
    collector->cpus = memory_new(cpu_list_count(&request->cpus), sizeof(*collector->cpus));
    collector->descriptions = memory_new(request->cpu_limit, sizeof(*collector->descriptions));
    collector->rows.cgroups.root_fd = -1;
    collector->sample_limit_fd =
        open("/proc/sys/kernel/perf_event_max_sample_rate", O_RDONLY | O_CLOEXEC);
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
    closep(&collector->sample_limit_fd);
    uncore_close(&collector->uncore);
    ring_buffer__free(collector->notices);
    programs_close(&collector->context.programs);
    row_maker_destroy(&collector->rows);
    snapshot_destroy(&collector->snapshot);
    counter_plan_destroy(&collector->plan);
    free(collector->descriptions);
    free(collector->cpus);
    free(collector);
}

static void describe_new_cpus(struct collector *collector)
{
    for (size_t i = 0; i < collector->cpu_count; i++) {
        const struct counted_cpu *cpu = &collector->cpus[i];

        if (cpu->flushed && cpu->online && cpu->wants_counters &&
            !collector->descriptions[cpu->id].model[0])
            topology_describe(collector->descriptions, collector->request->cpu_limit);
    }
}

const struct snapshot *collector_drain(struct collector *collector)
{
    struct snapshot *snapshot = &collector->snapshot;
    struct programs *programs = &collector->context.programs;
    uint64_t missed_renames = programs_missed_renames(programs);

    snapshot_reset(snapshot);
    follow_sample_limit(collector);

    /* As close to the flushes as can be. */
    uint64_t now_ns = clock_now_ns();

    snapshot->span_ns = now_ns - snapshot->time_ns;
    snapshot->time_ns = now_ns;
    snapshot->lost[LOSS_MISSED_RENAME] = missed_renames - collector->missed_renames;
    collector->missed_renames = missed_renames;

    flush_all(collector->cpus, collector->cpu_count, &collector->context);
    /* Only now is every cgroup in the closed banks sure to have been announced. */
    collector_attend(collector);
    collector->rows.cgroups.notices = collector->notices;
    rows_make(&collector->rows, collector->cpus, collector->cpu_count, programs,
              collector->request->leaves_out_cpus, snapshot);
    describe_new_cpus(collector);
    status_report(snapshot, &collector->request->events, collector->cpus, collector->cpu_count,
                  collector->descriptions, &collector->uncore);
    for (size_t i = 0; i < collector->cpu_count; i++)
        if (collector->cpus[i].flushed)
            cpu_maintain(&collector->cpus[i], &collector->context);
    return snapshot;
}

bool collector_uses_hardware(const struct collector *collector)
{
    return hardware_events(&collector->plan) != 0;
}

int collector_pause(struct collector *collector, bool paused, struct error *error)
{
    for (size_t i = 0; i < collector->cpu_count && collector_uses_hardware(collector); i++)
        cpu_pause(&collector->cpus[i], &collector->context, paused);
    uncore_close(&collector->uncore);
    return paused ? 0
                  : uncore_open(&collector->uncore, &collector->request->events, &collector->plan,
                                error);
}

void collector_succeed(struct collector *collector, struct collector *predecessor)
{
    collector_drain(collector);

    /* The threads' lifetime totals then fill the moment between the two drains. */
    struct row_maker unused = collector->rows;

    collector->rows = predecessor->rows;
    predecessor->rows = unused;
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
    return collector->context.programs.notices_fd;
}

bool collector_attend(struct collector *collector)
{
    collector->drain_wanted = false;
    ring_buffer__consume(collector->notices);
    return collector->drain_wanted;
}
