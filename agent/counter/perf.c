#include "counter/perf.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/file.h"

bool perf_hides_guests(void)
{
#ifdef __x86_64__
    static const char *const switches[] = {"/sys/module/kvm_intel/parameters/enable_mediated_pmu",
                                           "/sys/module/kvm_amd/parameters/enable_mediated_pmu"};
    char value[8];

    /* On Linux 6.1, even a failed open leaves work for RCU, which wakes idle CPUs. */
    for (size_t i = 0; i < ARRAY_SIZE(switches); i++)
        if (access(switches[i], R_OK) == 0 &&
            file_read(value, sizeof(value), "%s", switches[i]) == 0 && value[0] == 'Y')
            return true;
#endif
    return false;
}

/* By value, since the kernel may correct its size. */
static int open_exactly(struct perf_event_attr attr, pid_t tid, int cpu, int leader)
{
    long fd = syscall(SYS_perf_event_open, &attr, tid, cpu, leader, PERF_FLAG_FD_CLOEXEC);

    return fd < 0 ? -errno : (int)fd;
}

int perf_open_attr(const struct perf_event_attr *attr, pid_t tid, int cpu, int leader)
{
    struct perf_event_attr narrower = *attr;
    bool is_clock = attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK;
    bool on_core = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
                   attr->type == PERF_TYPE_RAW;
    /* A mediated PMU would take the event, and then start no VM while it is open. */
    int fd = on_core && !attr->exclude_guest && perf_hides_guests()
                 ? -EOPNOTSUPP
                 : open_exactly(*attr, tid, cpu, leader);

    if (fd == -EOPNOTSUPP && !attr->exclude_guest && !attr->exclude_host)
        narrower.exclude_guest = true;
    else if (fd == -EACCES && is_clock && !attr->exclude_kernel)
        narrower.exclude_kernel = true; /* needs less privilege, and a clock runs on regardless */
    else
        return fd;
    return open_exactly(narrower, tid, cpu, leader);
}

int perf_open(const struct event *event, const struct event_encoding *encoding, int cpu, int leader,
              uint64_t period)
{
    struct perf_event_attr attr;

    event_fill_attr(event, encoding, &attr);
    attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    perf_start_disabled(&attr, leader < 0);
    attr.sample_period = period;
    attr.watermark = true; /* so that any record in its ring wakes a poll */
    attr.wakeup_watermark = 1;
    /* Counting gains nothing from precise samples, whose interrupts come in batches. */
    attr.precise_ip = 0;
    return perf_open_attr(&attr, cpu < 0 ? 0 : -1, cpu, leader);
}

bool perf_opens_beside(const struct event *leader, const struct event_encoding *leader_encoding,
                       const struct event *event, const struct event_encoding *encoding,
                       uint32_t cpu)
{
    CLEANUP(closep)
    int first = leader_encoding ? perf_open(leader, leader_encoding, (int)cpu, -1, 0) : -1;
    CLEANUP(closep) int second = first >= 0 ? perf_open(event, encoding, (int)cpu, first, 0) : -1;

    return second >= 0;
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

static long perf_paranoid_level(void)
{
    char text[16];

    file_read(text, sizeof(text), PERF_PARANOID_PATH);
    return strtol(text, nullptr, 10);
}

static const char *describe(const struct event *event, int code)
{
    if (code == EINVAL && strcasestr(event->spec, "topdown-"))
        return "its PMU takes it only in a group that slots leads, as in {slots,topdown-retiring}";
    if (code == EOPNOTSUPP && event->exclude_host)
        return "this PMU cannot count in guests; leave :G off";
    if (code == EACCES && perf_paranoid_level() > 2)
        return "permission denied, since kernel.perf_event_paranoid is above 2; set it to 2, or "
               "run as root with CAP_SYS_ADMIN";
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
    return error_set(error, -result, "cannot count %s: %s", event->spec, describe(event, -result));
}

static size_t ring_size(void)
{
    return 2 * (size_t)getpagesize();
}

/* Mapped read-only, the ring overwrites itself and needs no reader. */
const struct perf_event_mmap_page *perf_ring_map(int fd)
{
    void *ring = mmap(nullptr, ring_size(), PROT_READ, MAP_SHARED, fd, 0);

    return ring == MAP_FAILED ? nullptr : ring;
}

void perf_ring_unmap(const struct perf_event_mmap_page *ring)
{
    if (ring)
        munmap((void *)ring, ring_size());
}

uint64_t perf_ring_written(const struct perf_event_mmap_page *ring)
{
    return ring ? __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE) : 0;
}

bool perf_ring_has_throttling(const struct perf_event_mmap_page *ring, uint64_t since)
{
    /* The records of throttling and of its end are the only ones, and are of one size. */
    const size_t record_size = sizeof(struct perf_event_header) + 3 * sizeof(uint64_t);

    for (uint64_t at = perf_ring_written(ring); at > since;) {
        const char *record =
            (const char *)ring + ring->data_offset + (at -= record_size) % ring->data_size;

        if (((const struct perf_event_header *)record)->type == PERF_RECORD_THROTTLE)
            return true;
    }
    return false;
}
