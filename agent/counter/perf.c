#include "counter/perf.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int perf_open_attr(const struct perf_event_attr *attr, pid_t tid, int cpu, int leader)
{
    struct perf_event_attr writable = *attr; /* the kernel may correct its size */
    long fd = syscall(SYS_perf_event_open, &writable, tid, cpu, leader, PERF_FLAG_FD_CLOEXEC);

    return fd < 0 ? -errno : (int)fd;
}

int perf_open(const struct event *event, const struct event_encoding *encoding, int cpu, int leader,
              uint64_t period)
{
    struct perf_event_attr attr;

    event_fill_attr(event, encoding, &attr);
    attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attr.disabled = leader < 0;
    attr.sample_period = period;
    /* Counting gains nothing from precise samples, whose interrupts come in batches. */
    attr.precise_ip = 0;
    return perf_open_attr(&attr, cpu < 0 ? 0 : -1, cpu, leader);
}

int perf_read(int fd, struct perf_reading *reading)
{
    ssize_t size = read(fd, reading, sizeof(*reading));

    if (size < 0)
        return -errno;
    return size == sizeof(*reading) ? 0 : -ENODATA;
}

bool perf_is_unsupported(int result)
{
    return result == -ENOENT || result == -EOPNOTSUPP || result == -EINVAL || result == -ENODEV ||
           result == -ENXIO;
}

static const char *describe(int code)
{
    switch (code) {
    case ENOENT:
    case ENODEV:
    case ENXIO:
        return "this machine has no such counter (a VM needs its virtual PMU turned on)";
    case EINVAL:
    case EOPNOTSUPP:
        return "its PMU refuses this encoding or modifier";
    case EACCES:
    case EPERM:
        return "permission denied; run as root, or with CAP_SYS_ADMIN";
    case EMFILE:
        return "too many open files; raise the limit (ulimit -n, LimitNOFILE=)";
    case EBUSY:
        return "another program holds the PMU exclusively";
    default:
        return strerror(code);
    }
}

int perf_explain(const struct event *event, int result, struct error *error)
{
    return error_set(error, -result, "cannot count %s: %s", event->spec, describe(-result));
}

static size_t ring_size(void)
{
    return 2 * (size_t)getpagesize();
}

/* Mapped read-only, the ring overwrites itself and needs no reader. */
const struct perf_event_mmap_page *perf_ring_map(int fd)
{
    void *ring = mmap(NULL, ring_size(), PROT_READ, MAP_SHARED, fd, 0);

    return ring == MAP_FAILED ? NULL : ring;
}

void perf_ring_unmap(const struct perf_event_mmap_page *ring)
{
    if (ring)
        munmap((void *)ring, ring_size());
}

uint64_t perf_ring_written(const struct perf_event_mmap_page *ring)
{
    return ring ? __atomic_load_n(&ring->data_head, __ATOMIC_RELAXED) : 0;
}
