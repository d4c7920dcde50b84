/* The part of a snapshot that is not rows: events, CPUs, uncore counts and losses. */
#pragma once

#include "account/cpu.h"
#include "counter/silence.h"
#include "counter/uncore.h"

/* What is remembered of an event between drains, over all CPUs. */
struct event_health {
    bool may_be_filtered;
    struct silence silence;
    bool logged_silence;
    bool starved; /* down because others hold the counters */
};

/* Adds the events and their columns, once. */
void overview_describe_events(struct snapshot *snapshot, const struct event_list *list,
                              const struct counter_plan *plan);

/* These fill in one drain's, in this order, and log the events that are not being counted. */
void overview_add_cpus(struct snapshot *snapshot, const struct watched_cpu *cpus, size_t cpu_count,
                       const struct cpu_description *descriptions);
void overview_add_events(struct snapshot *snapshot, const struct watched_cpu *cpus,
                         size_t cpu_count, const struct cpu_description *descriptions,
                         struct event_health *health);
void overview_add_uncore(struct snapshot *snapshot, const struct event_list *list,
                         struct uncore *uncore);
