#include "profile/stream.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/sysmacros.h>

#include "base/cleanup.h"
#include "base/clock.h"

constexpr int LARGEST_RING = 1 << 20;
constexpr int SMALLEST_RING = 1 << 18;
constexpr int ALL_RINGS = 16 << 20;
constexpr int BATCH = 1024;

/* The layouts in perf_event_open(2). Every record but a sample ends with its time. */
union ring_record {
    struct perf_event_header header;
    struct {
        struct perf_event_header header;
        uint64_t time_ns;
        uint32_t size;
        char data[];
    } sample;
    struct {
        struct perf_event_header header;
        pid_t pid, tid;
        uint64_t start, length, offset;
        uint32_t major, minor;
        uint64_t inode, generation;
        uint32_t protection, flags;
        char path[];
    } map;
    struct {
        struct perf_event_header header;
        pid_t pid, parent, tid;
    } task; /* only `pid` holds for a comm record */
    struct {
        struct perf_event_header header;
        uint64_t id, count;
    } lost;
};

struct pending {
    uint64_t time_ns;
    size_t order;
    int cpu;
    union ring_record *record;
};

static enum bpf_perf_event_ret keep(void *context, int cpu, struct perf_event_header *header)
{
    struct stream *stream = context;
    union ring_record *record = memory_new(1, MAX(header->size, sizeof(*record)));
    size_t order = stream->pending.count;

    memcpy(record, header, header->size);
    *vector_extend(&stream->pending, 1) = (struct pending){
        header->type == PERF_RECORD_SAMPLE ? record->sample.time_ns
                                           : ((uint64_t *)record)[header->size / 8 - 1],
        order, cpu, record};
    return LIBBPF_PERF_EVENT_CONT;
}

int stream_open(struct stream *stream, struct profile *profile, const struct cpu_list *cpus,
                int rings_map, __u32 *epochs)
{
    CLEANUP(freep) int *ids = memory_new(cpu_list_count(cpus), sizeof(*ids));
    LIBBPF_OPTS(perf_buffer_raw_opts, options, .cpus = ids, .map_keys = ids);
    uint32_t size = LARGEST_RING;

    cpu_list_for_each (cpu, cpus)
        ids[options.cpu_cnt++] = (int)cpu;
    while (size > SMALLEST_RING && size * (uint64_t)options.cpu_cnt > ALL_RINGS)
        size /= 2;

    struct perf_event_attr attr = {
        .size = sizeof(attr),
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_BPF_OUTPUT,
        .sample_period = 1,
        .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_RAW,
        .sample_id_all = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
        .mmap = true,
        .mmap2 = true,
        .comm = true,
        .comm_exec = true,
        .task = true,
        .watermark = true,
        .wakeup_watermark = size / 8,
    };

    *stream = (struct stream){
        .profile = profile,
        .cpus = cpus,
        .throttled_since = memory_new(CPU_LIMIT, sizeof(uint64_t)),
    };
    stream->epochs = epochs;
    stream->rings = perf_buffer__new_raw(rings_map, size / (size_t)getpagesize(), &attr, keep,
                                         stream, &options);
    return stream->rings ? 0 : -errno;
}

void stream_close(struct stream *stream)
{
    perf_buffer__free(stream->rings);
    for (size_t i = 0; i < stream->pending.count; i++)
        free(stream->pending.items[i].record);
    free(stream->pending.items);
    free(stream->throttled_since);
    *stream = (struct stream){};
}

int stream_ring_fd(const struct stream *stream, uint32_t cpu)
{
    size_t index = 0;

    cpu_list_for_each (other, stream->cpus)
        index += other < cpu;
    return perf_buffer__buffer_fd(stream->rings, index);
}

static void apply_map(struct stream *stream, const union ring_record *record, uint64_t time_ns)
{
    const struct mapped_file file = {
        .start = record->map.start,
        .end = record->map.start + record->map.length,
        .offset = record->map.offset,
        .device = makedev(record->map.major, record->map.minor),
        .inode = record->map.inode,
        .generation = record->map.generation,
        .path = record->map.path,
        .wall_ns = time_ns + stream->wall_offset_ns,
    };

    if (address_spaces_map(&stream->profile->spaces, record->map.pid, &file))
        stream->epochs[record->map.pid % EPOCH_SLOTS]++;
}

static void end_throttle(struct stream *stream, uint32_t cpu, uint64_t time_ns)
{
    if (stream->throttled_since[cpu])
        stream->throttled_ns += time_ns - stream->throttled_since[cpu];
    stream->throttled_since[cpu] = 0;
}

/* A pid of 0 is outside our namespace. */
static void apply(struct stream *stream, const struct pending *pending)
{
    const union ring_record *record = pending->record;
    struct address_spaces *spaces = &stream->profile->spaces;
    struct stack_record stack;

    switch (record->header.type) {
    case PERF_RECORD_SAMPLE:
        memcpy(&stack, record->sample.data, MIN(record->sample.size, sizeof(stack)));
        profile_add_record(stream->profile, &stack);
        break;
    case PERF_RECORD_MMAP2:
        if (record->map.pid > 0)
            apply_map(stream, record, pending->time_ns);
        break;
    case PERF_RECORD_COMM:
        if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC)
            address_spaces_exec(spaces, record->task.pid);
        break;
    case PERF_RECORD_FORK:
        if (record->task.pid > 0 && record->task.pid == record->task.tid)
            address_spaces_fork(spaces, record->task.parent, record->task.pid);
        break;
    case PERF_RECORD_EXIT:
        if (record->task.pid > 0 && record->task.pid == record->task.tid)
            address_spaces_exit(spaces, record->task.pid);
        break;
    case PERF_RECORD_LOST:
        stream->lost_records += record->lost.count;
        address_spaces_doubt(spaces);
        break;
    case PERF_RECORD_THROTTLE:
        stream->throttles++;
        stream->throttled_since[pending->cpu] = pending->time_ns;
        break;
    case PERF_RECORD_UNTHROTTLE:
        end_throttle(stream, (uint32_t)pending->cpu, pending->time_ns);
        break;
    default:
        break;
    }
}

static int compare_times(const void *left, const void *right)
{
    const struct pending *a = left, *b = right;

    if (a->time_ns != b->time_ns)
        return a->time_ns < b->time_ns ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

/* A record from after the reading began may depend on one in a ring that had been read already,
 * so it waits for the next round. */
static void drain_until(struct stream *stream, uint64_t limit_ns)
{
    size_t kept = 0;

    stream->wall_offset_ns = clock_read_ns(CLOCK_REALTIME) - clock_now_ns();
    perf_buffer__consume(stream->rings);
    if (stream->pending.count)
        qsort(stream->pending.items, stream->pending.count, sizeof(struct pending), compare_times);
    for (size_t i = 0; i < stream->pending.count; i++) {
        struct pending pending = stream->pending.items[i];

        if (pending.time_ns > limit_ns) {
            pending.order = kept;
            stream->pending.items[kept++] = pending;
        } else {
            apply(stream, &pending);
            free(pending.record);
        }
    }
    stream->pending.count = kept;
}

void stream_drain(struct stream *stream)
{
    drain_until(stream, clock_now_ns());
    address_spaces_sweep(&stream->profile->spaces);
}

int stream_finish(struct stream *stream, int stacks_map)
{
    CLEANUP(freep) struct sample_counts *counts = memory_new(BATCH, sizeof(*counts));
    uint64_t keys[BATCH], position, now_ns = clock_now_ns();
    int result = 0;

    drain_until(stream, UINT64_MAX);
    cpu_list_for_each (cpu, stream->cpus)
        end_throttle(stream, cpu, now_ns);
    for (void *from = nullptr; result == 0; from = &position) {
        uint32_t count = BATCH;

        result = bpf_map_lookup_batch(stacks_map, from, &position, keys, counts, &count, nullptr);
        if (result < 0 && result != -ENOENT)
            return result;
        for (uint32_t i = 0; i < count; i++)
            profile_add_counts(stream->profile, keys[i], &counts[i]);
    }
    return 0;
}
