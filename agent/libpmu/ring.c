#include "libpmu/ring.h"

#include <sys/param.h>

enum record_kind {
    SAMPLE,
    THROTTLE,
};

static bool is_kind(const struct perf_event_header *header, enum record_kind kind)
{
    if (kind == SAMPLE)
        return header->type == PERF_RECORD_SAMPLE && header->size == sizeof(*header);
    return (header->type == PERF_RECORD_THROTTLE || header->type == PERF_RECORD_UNTHROTTLE) &&
           header->size == sizeof(*header) + 3 * sizeof(uint64_t);
}

/* Whether such a record came after `seen`, which then moves on. The ring overwrites itself, but
 * our samples are bare headers, so it can be searched word by word from anywhere. */
static bool take_records(const struct perf_event_mmap_page *ring, uint64_t *seen,
                         enum record_kind kind)
{
    const char *data = (const char *)ring + ring->data_offset;
    uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
    uint64_t at = head - MIN(head - *seen, ring->data_size);

    *seen = head;
    for (; at < head; at += sizeof(struct perf_event_header))
        if (is_kind((const void *)(data + at % ring->data_size), kind))
            return true;
    return false;
}

void ring_note_throttling(struct pmu_counters *counters)
{
    for (size_t i = 0; i < counters_member_count(counters); i++) {
        struct member *member = &counters->members[i];

        if (member->overflows && take_records(member->page, &member->throttles_seen, THROTTLE))
            counters->interrupted = true;
    }
}

bool ring_take_samples(struct member *member)
{
    return take_records(member->page, &member->samples_seen, SAMPLE);
}
