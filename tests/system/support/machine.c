#include "machine.h"

#include <linux/perf_event.h>
#include <mntent.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>

#include "base/cleanup.h"
#include "check.h"
#include "guest.h"
#include "sandbox.h"
#include "suite.h"

static cpu_set_t allowed_cpus;

__attribute__((constructor)) static void remember_allowed_cpus(void)
{
    sched_getaffinity(0, sizeof(allowed_cpus), &allowed_cpus);
}

bool machine_is_guest(void)
{
    return guest() != nullptr;
}

bool machine_has_pmu(void)
{
    /* A guest whose PMU is broken must fail its tests, not skip them. */
    if (machine_is_guest())
        return true;

    struct perf_event_attr cycles = {.size = sizeof(cycles), .config = PERF_COUNT_HW_CPU_CYCLES};
    CLEANUP(closep) int fd = (int)syscall(SYS_perf_event_open, &cycles, 0, -1, -1, 0);

    return fd >= 0;
}

double machine_tick_seconds(void)
{
    struct timespec tick;

    check_call(clock_getres(CLOCK_MONOTONIC_COARSE, &tick));
    return (double)tick.tv_nsec / 1e9;
}

const char *machine_cgroup_mount(void)
{
    CLEANUP(fclosep) FILE *mounts = fopen("/proc/mounts", "re");
    const struct mntent *mount;

    check(mounts, "/proc/mounts: %m");
    do
        mount = getmntent(mounts);
    while (mount && strcmp(mount->mnt_type, "cgroup2") != 0);
    check(mount, "cgroup2 is not mounted");
    return format("%s", mount->mnt_dir);
}

int machine_cpu_count(void)
{
    return CPU_COUNT(&allowed_cpus);
}

void machine_pin(int nth)
{
    cpu_set_t cpus = allowed_cpus;
    int seen = 0;

    for (size_t cpu = 0; nth >= 0 && cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &cpus) && seen++ != nth)
            CPU_CLR(cpu, &cpus);
    check_call(sched_setaffinity(0, sizeof(cpus), &cpus));
}

bool machine_is_meant_for(unsigned needs)
{
    if (guest_has_shape("isolated"))
        return needs & NEEDS_ISOLATED_CPUS;
    if (guest_has_shape("locked"))
        return needs & NEEDS_LOCKDOWN;
    if (guest_has_shape("priced"))
        return needs & NEEDS_PRICES;
    if (!machine_is_guest() || machine_cpu_count() == 1)
        return true;
    return needs & (machine_cpu_count() >= 64 ? NEEDS_64_CPUS : NEEDS_TWO_CPUS);
}

const char *machine_lacks(unsigned needs)
{
    unsigned kinds = guest() ? guest()->offers : 0;
    const struct {
        enum need need;
        bool met;
        const char *words;
    } offers[] = {
        {NEEDS_HOST, !machine_is_guest(), "the host"},
        {NEEDS_GUEST, machine_is_guest(), "a guest"},
        {NEEDS_PMU, machine_has_pmu(), "a PMU"},
        {NEEDS_NO_PMU, !machine_has_pmu(), "a machine without a PMU"},
        {NEEDS_ONE_CPU, machine_cpu_count() == 1, "exactly one CPU"},
        {NEEDS_TWO_CPUS, machine_cpu_count() >= 2, "two CPUs"},
        {NEEDS_64_CPUS, machine_cpu_count() >= 64, "64 CPUs"},
        {NEEDS_ISOLATED_CPUS, guest_has_shape("isolated"), "a guest with isolated CPUs"},
        {NEEDS_LOCKDOWN, guest_has_shape("locked"), "a guest under lockdown"},
        {NEEDS_PRICES, guest_has_shape("priced"), "the guest for the budget"},
        {NEEDS_ARM, kinds & NEEDS_ARM, "an arm64 guest"},
        {NEEDS_MODEL, kinds & NEEDS_MODEL, "an x86 guest"},
        {NEEDS_AMD, kinds & NEEDS_AMD, "an AMD guest"},
        {NEEDS_SLOTS, kinds & NEEDS_SLOTS, "a guest with Intel's slots counter"},
        {NEEDS_HYBRID, kinds & NEEDS_HYBRID, "a hybrid guest"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(offers); i++)
        if (needs & offers[i].need && !offers[i].met)
            return offers[i].words;
    return nullptr;
}

void machine_make_overflows_prompt(void)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(attr),
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = 50000,
    };

    if (guest()->offers & NEEDS_ARM)
        sandbox_keep_fd((int)syscall(SYS_perf_event_open, &attr, -1, 0, -1, PERF_FLAG_FD_CLOEXEC));
}
