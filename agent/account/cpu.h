/* One CPU's part in a drain: its flush, its counters' health and its accounting mode. */
#pragma once

#include "account/budget.h"
#include "account/programs.h"
#include "account/settings.h"
#include "counter/counters.h"
#include "counter/coverage.h"
#include "snapshot/snapshot.h"

static_assert(CPU_LIMIT <= 1 << (64 - BANK_CPU_SHIFT), "a bank's id has its CPU");
static_assert(TASK_EVENT_LIMIT <= 32 && COLUMN_LIMIT == COLUMN_FIRST_EVENT + TASK_EVENT_LIMIT,
              "each event has a column, and a bit in a mask");

/* What all CPUs share. */
struct cpu_context {
    struct programs programs;
    const struct count_settings *settings;
    uint64_t sample_limit;    /* perf_event_max_sample_rate, which binds hardware events only */
    uint32_t never_interrupt; /* mask of the events that any interrupt would get throttled */
};

/* What a CPU's programs have done since loading. */
struct cpu_activity {
    uint64_t stints, sample_readings, overflows;
    struct program_timing timing;
};

struct watched_cpu {
    uint32_t id;
    bool online, was_ever_online;
    bool wants_counters; /* they are to be opened, or opened again */
    bool complained;
    struct cpu_counters counters;
    struct coverage coverage[TASK_EVENT_LIMIT];
    uint32_t deferred;      /* the events in overflow accounting */
    uint32_t ever_deferred; /* those that have been, at any time since the last drain */
    uint32_t abandoned;     /* those whose uncharged counts the next flush is to drop */
    struct budget budget;
    unsigned int seed;

    /* At the last flush. */
    uint64_t flushed_ns;
    struct cpu_activity activity;
    uint64_t time_suspended_ns; /* of the machine, since it booted */
    uint64_t waits_shown_ns,
        waits_shown_before_ns; /* of the tasks waiting here then, and at the one before */
    uint64_t idle_advanced_ns; /* idle time reported since, without a flush */

    /* About this drain. */
    bool asleep, flushed, estimated, sampled;
    uint32_t incomplete;  /* the events that were not counted throughout */
    uint32_t multiplexed; /* those of them that took turns on the counters */
    uint32_t garbled;     /* those of them whose counts mean nothing */
    uint64_t span_ns, busy_ns, stints;
    uint64_t sums[TASK_EVENT_LIMIT];
    uint64_t unsampled[TASK_EVENT_LIMIT]; /* counted between samples, and in no row yet */
    uint64_t unexplained_ns;              /* of the tasks that no sample speaks for */
    uint64_t lost[LOSS_REASON_COUNT];
    uint64_t new_overflows, overhead_ns;
};

/* Opens the counters and starts the accounting. */
int cpu_start(struct watched_cpu *cpu, const struct cpu_context *context, struct error *error);

/* False if it has been idle or offline ever since its last flush, and is best left alone. */
bool cpu_needs_flush(const struct watched_cpu *cpu, const struct cpu_context *context);

/* Closes the open bank. Several CPUs may be flushed at once. */
void cpu_flush(struct watched_cpu *cpu, const struct cpu_context *context);

/* After the closed bank has been read: repairs the counters and sets their periods. */
void cpu_maintain(struct watched_cpu *cpu, const struct cpu_context *context);

/* If it is running a thread of that process, starts a new stint, under the labels that it now has.
 */
void cpu_relabel(struct watched_cpu *cpu, const struct cpu_context *context,
                 uint64_t process_started_ns);

/* Replaces the counters with new ones. Drain just before. */
void cpu_reopen(struct watched_cpu *cpu, const struct cpu_context *context);

/* The events that are being counted. */
uint32_t cpu_events_up(const struct watched_cpu *cpu);
