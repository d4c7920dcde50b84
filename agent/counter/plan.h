/* Which of the events that were asked for this machine can count. */
#pragma once

#include "event/event.h"
#include "records.h"

struct counter_plan {
    const struct event *events[TASK_EVENT_LIMIT]; /* those that are charged to tasks */
    uint32_t count;
    uint32_t hardware, tracepoints; /* masks of those of each kind */
    bool wants_interrupts, hardware_interrupts;
    uint64_t interrupt_ns; /* the price of one of those */
    bool *usable;          /* for each event of the list, uncore ones included */
};

/* Tries each event on the CPUs, which must be online, and logs what it leaves out. The plan
 * borrows from the list. */
int counter_plan_make(struct counter_plan *plan, const struct event_list *list,
                      const struct cpu_list *cpus, bool skip_unsupported, bool wants_interrupts,
                      struct error *error);
void counter_plan_destroy(struct counter_plan *plan);
