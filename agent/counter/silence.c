#include "counter/silence.h"

#include "base/clock.h"
#include "base/log.h"
#include "counter/processor.h"

#define LONGEST_COMMON_SILENCE_NS NS_PER_SECOND

bool silence_is_suspect(const struct event *event)
{
    return event->kind == EVENT_HARDWARE && processor_may_be_virtual();
}

/* Any work at all causes the kernel's generic hardware events. */
static bool is_common(const struct event *event)
{
    return event->encodings->type == PERF_TYPE_HARDWARE && !event->exclude_host;
}

bool silence_judge(struct silence *silence, const struct event *event, bool counted,
                   uint64_t busy_ns)
{
    silence->has_counted |= counted;
    silence->busy_ns = counted ? 0 : silence->busy_ns + busy_ns;
    return !silence->has_counted ||
           (is_common(event) && silence->busy_ns > LONGEST_COMMON_SILENCE_NS);
}

void silence_log(const struct event *event)
{
    log_message("%s stays at zero, as an event does that a hypervisor filters, so it is "
                "left out",
                event->spec);
}
