/* The part of a snapshot that is not rows: events, CPUs, uncore counts and losses. */
#pragma once

#include "account/cpu.h"
#include "counter/uncore.h"

/* Adds the events and their columns, once. */
void status_describe_events(struct snapshot *snapshot, const struct event_list *list,
                            const struct counter_plan *plan);

/* Fills in this drain's, and logs events that stop or resume being counted. */
void status_report(struct snapshot *snapshot, const struct event_list *list,
                   const struct counted_cpu *cpus, size_t cpu_count,
                   const struct cpu_description *descriptions, struct uncore *uncore);
