#include "top/script_text.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"

const struct scope_labels scope_labels[] = {
    [BY_PROCESS] = {"pid", "comm"},    [BY_THREAD] = {"pid", "comm"}, [BY_COMM] = {nullptr, "comm"},
    [BY_CGROUP] = {nullptr, "cgroup"}, [BY_CPU] = {"cpu", "state"},
};

struct digits count_digits(const struct frame *frame, const struct tally *tally, size_t column)
{
    uint64_t count = tally->counts[column];
    struct digits digits;

    if (frame->columns[column].scale == 1 || !count)
        snprintf(digits.text, sizeof(digits.text), "%" PRIu64, count);
    else if (frame->columns[column].scale == SECONDS_PER_NS)
        snprintf(digits.text, sizeof(digits.text), "%" PRIu64 ".%09" PRIu64, count / NS_PER_SECOND,
                 count % NS_PER_SECOND);
    else
        snprintf(digits.text, sizeof(digits.text), "%.15g", tally_value(frame, tally, column));
    return digits;
}
