#include "counter/health.h"

#include <sys/ioctl.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "counter/perf.h"

constexpr int PROBE_PERIOD = 100003;
constexpr int SPIN_ROUNDS = 100000;
constexpr int TIMED_ROUNDS = 10000; /* for a few interrupts */
constexpr int PATIENCE_NS =
    25000000; /* longer than two ticks, at which an emulator may interrupt */

/* The least gap in the clock around a sample's arrival, which may be on either side of a look. */
static uint64_t time_interrupt(const struct event *event)
{
    CLEANUP(closep) int fd = perf_open(event, event->encodings, -1, -1, PROBE_PERIOD);
    const struct perf_event_mmap_page *ring = perf_ring_map(fd);
    uint64_t seen = 0, least_ns = 0, last_ns = clock_now_ns(), earlier_ns = last_ns;

    ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
    for (int round = 0; ring && round < TIMED_ROUNDS; round++) {
        uint64_t written = perf_ring_written(ring), now_ns = clock_now_ns();

        if (written != seen && (!least_ns || now_ns - earlier_ns < least_ns))
            least_ns = now_ns - earlier_ns;
        seen = written;
        earlier_ns = last_ns;
        last_ns = now_ns;
    }
    perf_ring_unmap(ring);
    return least_ns;
}

struct pmu_health pmu_health_under(const struct event *event, bool try_interrupts)
{
    CLEANUP(closep)
    int fd = try_interrupts ? perf_open(event, event->encodings, -1, -1, PROBE_PERIOD) : -1;
    bool sampling = fd >= 0;
    struct perf_reading reading = {};

    if (!sampling)
        fd = perf_open(event, event->encodings, -1, -1, 0);
    if (fd < 0)
        return (struct pmu_health){.counts = true, .interrupts = true};

    const struct perf_event_mmap_page *ring = sampling ? perf_ring_map(fd) : nullptr;

    ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
    do {
        for (volatile int round = 0; round < SPIN_ROUNDS; round++)
            continue;
    } while (perf_read(fd, &reading) == 0 && ring && !perf_ring_written(ring) &&
             reading.running_ns > 0 && reading.enabled_ns < PATIENCE_NS);

    bool conclusive = reading.running_ns > reading.enabled_ns / 2;
    struct pmu_health health = {
        .counts = !conclusive || reading.count >= reading.running_ns / 1000,
        .interrupts = !conclusive || !ring || perf_ring_written(ring),
        .silent = conclusive && reading.count == 0,
    };

    perf_ring_unmap(ring);
    return health;
}

struct pmu_health pmu_health_check(bool try_interrupts)
{
    struct event_encoding encoding = {.type = PERF_TYPE_HARDWARE};
    struct event event = {
        .kind = EVENT_HARDWARE,
        .exclude_kernel = true,
        .encodings = &encoding,
        .encoding_count = 1,
    };

    encoding.config = PERF_COUNT_HW_CPU_CYCLES;
    struct pmu_health cycles = pmu_health_under(&event, try_interrupts);

    encoding.config = PERF_COUNT_HW_INSTRUCTIONS;
    struct pmu_health instructions = pmu_health_under(&event, try_interrupts);

    /* A hypervisor may filter just one of them, which says nothing of the other events. */
    if (cycles.silent || instructions.silent)
        return cycles.silent ? instructions : cycles;
    return (struct pmu_health){.counts = cycles.counts && instructions.counts,
                               .interrupts = cycles.interrupts && instructions.interrupts,
                               .interrupt_ns = try_interrupts ? time_interrupt(&event) : 0};
}
