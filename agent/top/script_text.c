#include "top/script_text.h"

#include <inttypes.h>

#include "base/clock.h"

const struct scope_labels scope_labels[] = {
    [BY_PROCESS] = {"pid", "comm"},    [BY_THREAD] = {"pid", "comm"}, [BY_COMM] = {nullptr, "comm"},
    [BY_CGROUP] = {nullptr, "cgroup"}, [BY_CPU] = {"cpu", "state"},
};

void print_count(FILE *out, const struct frame *frame, const struct tally *tally, size_t column)
{
    uint64_t count = tally->counts[column];

    if (frame->columns[column].scale == 1 || !count)
        fprintf(out, "%" PRIu64, count);
    else if (frame->columns[column].scale == SECONDS_PER_NS)
        fprintf(out, "%" PRIu64 ".%09" PRIu64, count / NS_PER_SECOND, count % NS_PER_SECOND);
    else
        fprintf(out, "%.15g", tally_value(frame, tally, column));
}

double print_wall_time(const struct frame *frame)
{
    uint64_t age_ns = clock_now_ns() - (frame->start_ns + frame->span_ns);

    return (double)(clock_read_ns(CLOCK_REALTIME) - age_ns) * SECONDS_PER_NS;
}
