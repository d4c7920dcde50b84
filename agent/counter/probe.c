#include "counter/probe.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "counter/health.h"
#include "counter/perf.h"
#include "event/term.h"

constexpr int GROUP_LIMIT = 40; /* above any PMU's counters */
constexpr int READ_ROUNDS = 21;
constexpr int READS_PER_ROUND = 50;
constexpr int TRIAL_PERIOD = 100000007;

struct trial_group {
    const struct event *members[GROUP_LIMIT];
    int size;
};

/* NULL if this machine lacks the event. */
static const struct event *resolve(struct event_list *list, const char *spec)
{
    struct error ignored;

    if (event_list_parse(list, &spec, 1, nullptr, &ignored) < 0 || list->count != 1 ||
        !list->items->encoding_count)
        return nullptr;
    return list->items;
}

/* User mode only, which needs the least privilege. */
static const struct event *resolve_on(struct event_list *list, const struct pmu *pmu,
                                      const char *terms)
{
    char spec[EVENT_SPEC_SIZE];

    snprintf(spec, sizeof(spec), "%s/%s/u", pmu->name, terms);
    return resolve(list, spec);
}

static bool is_running(int fd)
{
    struct perf_reading before, after;

    /* Several tries, since the clock may be coarse. */
    for (int i = 0; i < READS_PER_ROUND; i++)
        if (perf_read(fd, &before) == 0 && perf_read(fd, &after) == 0 &&
            after.running_ns > before.running_ns)
            return true;
    return false;
}

/* The kernel accepts a group that would fit an empty PMU, and runs it if it fits now. */
static bool fits(const struct trial_group *group, bool must_run)
{
    int fds[GROUP_LIMIT] = {-1}, opened = 0;

    for (; opened < group->size; opened++) {
        const struct event *event = group->members[opened];

        if ((fds[opened] = perf_open(event, event->encodings, -1, fds[0], 0)) < 0)
            break;
    }

    bool fitted =
        opened == group->size &&
        (!must_run || (ioctl(fds[0], PERF_EVENT_IOC_ENABLE, 0) == 0 && is_running(fds[0])));

    while (opened > 0)
        close(fds[--opened]);
    return fitted;
}

/* Adds up to `most` of the event, and returns how many fitted. */
static int grow(struct trial_group *group, const struct event *event, int most, bool must_run)
{
    int before = group->size;

    while (event && group->size < MIN(before + most, GROUP_LIMIT)) {
        group->members[group->size++] = event;
        if (!fits(group, must_run)) {
            group->size--;
            break;
        }
    }
    return group->size - before;
}

struct capacity {
    int programmable, fixed;
};

/* Once the programmable counters are full, whatever else fits is on a fixed one. */
static struct capacity measure_capacity(const struct pmu *pmu, const char *programmable,
                                        bool must_run)
{
    static const char *const fixed[] = {"cycles", "instructions", "ref-cycles", "slots"};
    struct event_list lists[ARRAY_SIZE(fixed)];
    CLEANUP(event_list_destroy) struct event_list filler;
    struct trial_group group = {};
    struct capacity capacity = {
        grow(&group, resolve_on(&filler, pmu, programmable), GROUP_LIMIT, must_run), 0};

    for (size_t i = 0; i < ARRAY_SIZE(fixed); i++)
        capacity.fixed += grow(&group, resolve_on(&lists[i], pmu, fixed[i]), 1, must_run);
    for (size_t i = 0; i < ARRAY_SIZE(fixed); i++)
        event_list_destroy(&lists[i]);
    return capacity;
}

/* Asked for 64 bits, Arm's driver chains two counters if they have only 32. */
static int measure_arm_width(const struct pmu *pmu, int count)
{
    char terms[32];

    snprintf(terms, sizeof(terms), "%s,long", processor_programmable_event());

    int long_count =
        term_is_field(pmu, "long") ? measure_capacity(pmu, terms, false).programmable : 0;

    return long_count == 0 ? -1 : long_count < count ? 32 : 64;
}

static int time_reads(const struct event *event)
{
    CLEANUP(closep) int fd = event ? perf_open(event, event->encodings, -1, -1, 0) : -1;
    struct perf_reading reading = {};
    uint64_t least = INT_MAX;

    if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) < 0)
        return -1;
    for (int round = 0; round < READ_ROUNDS; round++) {
        uint64_t start = clock_now_ns();

        for (int i = 0; i < READS_PER_ROUND; i++)
            perf_read(fd, &reading);

        uint64_t each = (clock_now_ns() - start) / READS_PER_ROUND;

        least = MIN(least, each);
    }
    /* An event that is off its counter is read from memory, which says nothing of the PMU. */
    return reading.running_ns > 0 && reading.running_ns == reading.enabled_ns ? (int)least : -1;
}

int probe_read_ns(const char *spec)
{
    CLEANUP(event_list_destroy) struct event_list list;

    return time_reads(resolve(&list, spec));
}

static void try_counting(struct core_probe *probe, const struct pmu *pmu)
{
    CLEANUP(event_list_destroy) struct event_list list;
    const struct event *cycles = resolve_on(&list, pmu, "cycles");

    probe->read_ns = time_reads(cycles);
    if (probe->read_ns < 0)
        return;

    struct pmu_health health = pmu_health_under(cycles, true);
    CLEANUP(closep) int sampler = perf_open(cycles, cycles->encodings, -1, -1, TRIAL_PERIOD);

    probe->counts = health.counts;
    probe->interrupts = sampler >= 0 && health.interrupts;
}

static void run_trials(struct core_probe *probe, const struct pmu *pmu, bool with_counting)
{
    struct processor_pmu *facts = &probe->facts;
    struct capacity all = measure_capacity(pmu, processor_programmable_event(), false);

    *facts = processor_describe_pmu(pmu);
    /* No privilege; or a virtual PMU that takes any group, of which a trial says nothing. */
    if (all.programmable == 0 || all.programmable == GROUP_LIMIT)
        return;

    struct capacity unused = measure_capacity(pmu, processor_programmable_event(), true);

    /* CPUID understates the performance cores of a hybrid. */
    facts->programmable_count = MAX(facts->programmable_count, all.programmable);
    facts->fixed_count = MAX(facts->fixed_count, all.fixed);
    if (facts->programmable_width < 0)
        facts->programmable_width = measure_arm_width(pmu, all.programmable);
    probe->free_count = unused.programmable + unused.fixed;
    if (with_counting)
        try_counting(probe, pmu);
}

struct core_probe probe_core(const struct pmu *pmu, bool with_counting)
{
    struct core_probe probe = {{"", -1, -1, -1, -1}, -1, -1, -1, -1, -1};
    cpu_set_t allowed[CPU_LIMIT / CPU_SETSIZE];

    if (sched_getaffinity(0, sizeof(allowed), allowed) < 0)
        return probe;
    cpu_list_for_each (cpu, &pmu->cpus) {
        cpu_set_t only[ARRAY_SIZE(allowed)] = {};

        CPU_SET_S(cpu, sizeof(only), only);
        if (!CPU_ISSET_S(cpu, sizeof(allowed), allowed) ||
            sched_setaffinity(0, sizeof(only), only) < 0)
            continue;
        probe.cpu = (int)cpu;
        run_trials(&probe, pmu, with_counting);
        sched_setaffinity(0, sizeof(allowed), allowed);
        break;
    }
    return probe;
}
