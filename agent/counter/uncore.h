/* Counters that belong to no task: one for each PMU and CPU of its cpumask, read with read(2). */
#pragma once

#include "counter/coverage.h"
#include "counter/plan.h"

struct uncore_counter {
    const struct event *event;
    const struct event_encoding *encoding;
    uint32_t cpu, socket;
    int fd;
    struct coverage coverage;
};

struct uncore {
    struct uncore_counter *counters;
    size_t count, capacity;
};

int uncore_open(struct uncore *uncore, const struct event_list *list,
                const struct counter_plan *plan, struct error *error);
void uncore_close(struct uncore *uncore);

/* Gives the scaled increase since the last call, or a gauge's value, in the event's base unit.
 * -ERANGE if the counter has stepped back. */
int uncore_counter_read(struct uncore_counter *counter, double *value);
