/* Counting: brings the counters up to date on the way into the model, and sets the alarm for the
 * next overflow on the way out. */
#include <asm/msr.h>
#include <asm/perf_event.h>
#include <linux/irqflags.h>
#include <linux/sched.h>

#include "model.h"

DEFINE_PER_CPU(struct model, model_of_cpu);

/* Written by the kernel's entry code; see hooks.h. */
DEFINE_PER_CPU(u64, model_user_began_tsc);
DEFINE_PER_CPU(u64, model_user_ended_tsc);

bool model_is_crossing_modes(void)
{
    return this_cpu_read(model_user_began_tsc) > this_cpu_read(model_user_ended_tsc);
}

static u64 global_bit(int counter)
{
    return BIT_ULL(counter < GENERAL_COUNTERS ? counter
                                              : INTEL_PMC_IDX_FIXED + counter - GENERAL_COUNTERS);
}

static u64 fixed_control(const struct model *model, int counter)
{
    return model->fixed_control >> INTEL_FIXED_BITS_STRIDE * (counter - GENERAL_COUNTERS);
}

static bool interrupts(const struct model *model, int counter)
{
    return counter < GENERAL_COUNTERS ? model->select[counter] & ARCH_PERFMON_EVENTSEL_INT
                                      : fixed_control(model, counter) & INTEL_FIXED_0_ENABLE_PMI;
}

static u32 rate_in(const struct model *model, int counter, enum model_place place)
{
    bool user = place == MODEL_USER;

    if (place == MODEL_HALTED || !(model->global_control & global_bit(counter)))
        return 0;
    if (counter >= GENERAL_COUNTERS)
        return fixed_control(model, counter) & (user ? INTEL_FIXED_0_USER : INTEL_FIXED_0_KERNEL)
                   ? model_fixed_rate(counter - GENERAL_COUNTERS, place, model->row)
                   : 0;
    return model->select[counter] & (user ? ARCH_PERFMON_EVENTSEL_USR : ARCH_PERFMON_EVENTSEL_OS)
               ? model_event_rate(model->select[counter], place, model->row)
               : 0;
}

void model_find_enabled(struct model *model)
{
    const u64 either_mode = INTEL_FIXED_0_USER | INTEL_FIXED_0_KERNEL;

    model->enabled = 0;
    for (int counter = 0; counter < ALL_COUNTERS; counter++)
        if (counter < GENERAL_COUNTERS ? model->select[counter] & ARCH_PERFMON_EVENTSEL_ENABLE
                                       : fixed_control(model, counter) & either_mode)
            model->enabled |= BIT(counter);
        else
            model->status &= ~global_bit(counter); /* AMD's driver warns of a stale bit */
}

static void count_instructions(struct model *model, u64 instructions, enum model_place place)
{
    for (u32 rest = instructions ? model->enabled : 0; rest; rest &= rest - 1) {
        int counter = (int)__ffs(rest);
        u64 parts = instructions * rate_in(model, counter, place) + model->fraction[counter];

        model->fraction[counter] = parts % RATE_UNIT;
        model->count[counter] += parts / RATE_UNIT;
        for (int metric = 0; counter == SLOTS_COUNTER && metric < METRICS; metric++)
            model->metrics[metric] +=
                parts / RATE_UNIT * model_metric_share(metric, place, model->row);
        if (model->count[counter] >= COUNTER_RANGE) {
            model->count[counter] %= COUNTER_RANGE;
            model->status |= global_bit(counter);
            model->overflowed |= interrupts(model, counter);
        }
    }
}

/* MODEL_USER is set a little before user mode begins, and stays a little after it has ended. The
 * entry code's stamps tell those instructions apart. */
static void catch_up(struct model *model, u64 now)
{
    u64 began = max(this_cpu_read(model_user_began_tsc), model->counted_tsc);
    u64 ended = this_cpu_read(model_user_ended_tsc);
    u64 in_user_mode = ended > began ? ended - began : 0;
    u64 from = model->hides_exit ? began : model->counted_tsc;
    u64 until = model->hides_entry ? max(ended, from) : now;

    model->hides_exit = model->hides_entry;
    model->hides_entry = false;
    count_instructions(model, in_user_mode, MODEL_USER);
    count_instructions(model, until - from - in_user_mode,
                       model->place == MODEL_USER ? MODEL_KERNEL : model->place);
}

struct model *model_enter(unsigned long *flags)
{
    raw_local_irq_save(*flags);

    struct model *model = this_cpu_ptr(&model_of_cpu);

    WRITE_ONCE(model->busy, true);
    barrier();
    catch_up(model, rdtsc());
    return model;
}

static u64 ns_until_overflow(const struct model *model)
{
    u64 ns = model->overflowed ? 0 : U64_MAX;

    for (u32 rest = model->enabled; rest; rest &= rest - 1) {
        int counter = (int)__ffs(rest);
        u32 rate = interrupts(model, counter) ? rate_in(model, counter, model->place) : 0;

        if (rate)
            ns = min(ns, (COUNTER_RANGE - model->count[counter]) * RATE_UNIT / rate);
    }
    return ns;
}

void model_leave(struct model *model, unsigned long flags)
{
    u64 delay_ns = ns_until_overflow(model);

    /* An NMI that was turned away has used up the alarm. The loop is shorter than any delay. */
    do {
        WRITE_ONCE(model->busy, true);
        WRITE_ONCE(model->turned_away, false);
        barrier();
        model_set_alarm(model, delay_ns);
        model->counted_tsc = rdtsc();
        barrier();
        WRITE_ONCE(model->busy, false);
    } while (READ_ONCE(model->turned_away));
    raw_local_irq_restore(flags);
}

enum model_place model_move_to(enum model_place place)
{
    unsigned long flags;
    struct model *model = model_enter(&flags);
    enum model_place before = model->place;

    model->place = place;
    if (place == MODEL_USER)
        model->row = (u32)current->thread.gsbase;
    model_leave(model, flags);
    return before;
}
