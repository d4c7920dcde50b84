/* A software core PMU under Linux's own Intel and AMD drivers, for QEMU with -icount shift=0, where
 * the TSC counts instructions. Every event is a fixed multiple of the instructions, and overflows
 * are real NMIs. docs/testing.md has the multiples and the switches.
 *
 * Weaknesses: with several busy CPUs, the TSC holds the others' instructions too. The model's own
 * work is not counted but takes guest time, so GHz reads low. There is no PEBS, LBR, SMT or level 2
 * of PERF_METRICS. */
#pragma once

#include <linux/percpu.h>
#include <linux/types.h>

#include "hooks.h"

enum {
    GENERAL_COUNTERS = 8,
    FIXED_COUNTERS = 4,
    ALL_COUNTERS = GENERAL_COUNTERS + FIXED_COUNTERS,
    SLOTS_COUNTER = GENERAL_COUNTERS + 3,
    METRICS = 4,     /* retiring, bad speculation, front end, back end */
    RATE_UNIT = 1000 /* a rate is for this many instructions */
};

#define COUNTER_RANGE BIT_ULL(48)

/* One CPU's PMU. */
struct model {
    u64 select[GENERAL_COUNTERS], count[ALL_COUNTERS];
    u64 fixed_control, global_control, status, offcore[2];
    u64 metrics[METRICS];        /* slots of each kind, times RATE_UNIT */
    u64 fraction[ALL_COUNTERS];  /* of a count, times RATE_UNIT */
    u64 last_seen[ALL_COUNTERS]; /* what the driver last read or wrote */
    u32 enabled;                 /* a bit for each counter */
    u32 stepping_back;           /* a bit for each counter whose next reading falls */

    enum model_place place;
    u32 row;         /* of the thread that was last in user mode */
    u64 counted_tsc; /* the counters hold everything up to here */
    u64 alarm_tsc;   /* when the next NMI is due */
    bool busy;       /* the model is at work, so an NMI must keep out */
    bool turned_away;
    bool in_nmi;
    bool hides_entry, hides_exit; /* of the trap that stands in for a user-mode rdpmc */
    bool overflowed;              /* the driver is owed an interrupt */
};

DECLARE_PER_CPU(struct model, model_of_cpu);

/* counters.c. Every use of a CPU's model is between these two. */
struct model *model_enter(unsigned long *flags);
void model_leave(struct model *model, unsigned long flags);
void model_find_enabled(struct model *model);
/* Between the entry code's stamp and the change of mode that it stands for. */
bool model_is_crossing_modes(void);

/* rates.c */
u64 model_capabilities(void);
u32 model_event_rate(u64 select, enum model_place place, u32 row);
u32 model_fixed_rate(int fixed_counter, enum model_place place, u32 row);
u32 model_metric_share(int metric, enum model_place place, u32 row);

/* nmi.c */
void model_set_alarm(struct model *model, u64 delay_ns);

/* hypervisor.c */
void model_charge_access(void);
void model_charge_interrupt(enum model_place place);
bool model_filters(u64 select);
bool model_drops_interrupts(void);
u64 model_step_back_by(void);
