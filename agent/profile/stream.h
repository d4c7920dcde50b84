/* From the kernel to a profile: each CPU's ring, which has new stacks and the news of processes,
 * and at the end the table of counts. */
#pragma once

#include <bpf/libbpf.h>

#include "base/cpu_list.h"
#include "base/vector.h"
#include "profile/profile.h"

struct stream {
    struct profile *profile;
    __u32 *epochs;
    struct perf_buffer *rings;
    VECTOR(struct pending) pending; /* read, but not yet in order */
    uint64_t wall_offset_ns;        /* from the monotonic clock to the wall clock */
    uint64_t lost_records;          /* stacks included */
    uint64_t throttles, throttled_ns;
    uint64_t *throttled_since; /* by CPU */
    const struct cpu_list *cpus;
};

/* Opens a ring on each of the CPUs, and enters it in the map. All pointers are borrowed. */
int stream_open(struct stream *stream, struct profile *profile, const struct cpu_list *cpus,
                int rings_map, __u32 *epochs);
void stream_close(struct stream *stream);

/* The event whose ring that CPU writes to. */
int stream_ring_fd(const struct stream *stream, uint32_t cpu);

/* Takes in all that happened up to the call. */
void stream_drain(struct stream *stream);

/* Once sampling has stopped: drains for the last time, and adds the counts in the map. */
int stream_finish(struct stream *stream, int stacks_map);
