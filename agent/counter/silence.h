/* A hypervisor may filter an event, which then opens, runs and stays at zero. No test tells that
 * from an event that is just rare, so such a zero is not believed. */
#pragma once

#include "event/event.h"

struct silence {
    bool has_counted;
    uint64_t busy_ns; /* CPU time of all tasks since it last did */
};

/* False only where it is certain that there is no hypervisor. */
bool silence_is_suspect(const struct event *event);

/* Takes one drain, and says whether the event must now be taken for filtered: it has never
 * counted or, as after a migration to another host, a common event has stopped. */
bool silence_judge(struct silence *silence, const struct event *event, bool counted,
                   uint64_t busy_ns);

/* Says so, with the reason. */
void silence_log(const struct event *event);
