/* Shares out what a sampling CPU counted between its samples.
 *
 * Every row's CPU time is exact, so a sample has only to give a rate. A row's unsampled time gets
 * the recent rate of its thread, or else of its process, or else of its name and cgroup. These
 * predictions are then scaled to what the CPU counted.
 *
 * Invariant: all of that goes to some row. What no sample explains goes to (unknown). */
#pragma once

#include "account/cpu.h"

struct estimates {
    struct rate *rates;                  /* the least recently sampled first */
    VECTOR(struct unsampled_part) parts; /* of this drain's rows */
};

/* For each row of a sampling CPU, just after it has been added. */
void estimates_note_row(struct estimates *estimates, const struct snapshot *snapshot,
                        struct watched_cpu *cpu, const struct task_record *record);

/* Adds the CPUs' `unsampled` counts to those rows, and leaves there what is for (unknown). */
void estimates_share_out(struct estimates *estimates, struct snapshot *snapshot);

/* Forgets every rate, as other events require. It may be used again. */
void estimates_destroy(struct estimates *estimates);
