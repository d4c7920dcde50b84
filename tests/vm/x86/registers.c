/* The model's registers, as the drivers and user-mode rdpmc see them. */
#include <asm/msr.h>
#include <asm/perf_event.h>
#include <asm/x86_init.h>
#include <linux/init.h>
#include <linux/math.h>
#include <linux/syscore_ops.h>
#include <linux/uaccess.h>

#include "model.h"

enum {
    RDPMC_OPCODE = 0x330f,
    SLEEP_SECONDS = 60,
};

static int counter_at(u32 msr)
{
    switch (msr) {
    case MSR_IA32_PERFCTR0 ... MSR_IA32_PERFCTR0 + GENERAL_COUNTERS - 1:
        return (int)(msr - MSR_IA32_PERFCTR0);
    case MSR_IA32_PMC0 ... MSR_IA32_PMC0 + GENERAL_COUNTERS - 1:
        return (int)(msr - MSR_IA32_PMC0);
    case MSR_CORE_PERF_FIXED_CTR0 ... MSR_CORE_PERF_FIXED_CTR3:
        return (int)(GENERAL_COUNTERS + msr - MSR_CORE_PERF_FIXED_CTR0);
    case MSR_F15H_PERF_CTL ... MSR_F15H_PERF_CTR5:
        return msr % 2 ? (int)(msr - MSR_F15H_PERF_CTR) / 2 : -1;
    default:
        return -1;
    }
}

/* NULL for a register that reads as zero and ignores writes. */
static u64 *control_at(struct model *model, u32 msr)
{
    switch (msr) {
    case MSR_P6_EVNTSEL0 ... MSR_P6_EVNTSEL0 + GENERAL_COUNTERS - 1:
        return &model->select[msr - MSR_P6_EVNTSEL0];
    case MSR_F15H_PERF_CTL ... MSR_F15H_PERF_CTL5:
        return &model->select[(msr - MSR_F15H_PERF_CTL) / 2];
    case MSR_CORE_PERF_FIXED_CTR_CTRL:
        return &model->fixed_control;
    case MSR_CORE_PERF_GLOBAL_STATUS:
    case MSR_AMD64_PERF_CNTR_GLOBAL_STATUS:
        return &model->status;
    case MSR_CORE_PERF_GLOBAL_CTRL:
    case MSR_AMD64_PERF_CNTR_GLOBAL_CTL:
        return &model->global_control;
    case MSR_OFFCORE_RSP_0 ... MSR_OFFCORE_RSP_1:
        return &model->offcore[msr - MSR_OFFCORE_RSP_0];
    default:
        return NULL;
    }
}

static u64 read_counter(struct model *model, int counter)
{
    if (model->stepping_back & BIT(counter))
        model->count[counter] = (model->last_seen[counter] - model_step_back_by()) % COUNTER_RANGE;
    model->stepping_back &= ~BIT(counter);
    return model->last_seen[counter] = model->count[counter];
}

/* A byte for each metric: its share of the slots, in 255ths. */
static u64 read_metrics(const struct model *model)
{
    u64 slots = model->count[SLOTS_COUNTER], bytes = 0;

    for (int metric = 0; slots && metric < METRICS; metric++)
        bytes |= DIV_ROUND_CLOSEST(model->metrics[metric] / RATE_UNIT * 255, slots) << 8 * metric;
    return bytes;
}

static void write_metrics(struct model *model, u64 bytes)
{
    for (int metric = 0; metric < METRICS; metric++)
        model->metrics[metric] =
            (bytes >> 8 * metric & 255) * model->count[SLOTS_COUNTER] / 255 * RATE_UNIT;
}

static u64 read_register(struct model *model, u32 msr)
{
    const u64 *control = control_at(model, msr);

    model_charge_access();
    if (counter_at(msr) >= 0)
        return read_counter(model, counter_at(msr));
    if (msr == MSR_PERF_METRICS)
        return read_metrics(model);
    if (msr == MSR_IA32_PERF_CAPABILITIES)
        return model_capabilities();
    return control ? *control : 0;
}

u64 model_read(u32 msr)
{
    unsigned long flags;
    struct model *model = model_enter(&flags);
    u64 value = read_register(model, msr);

    model_leave(model, flags);
    return value;
}

void model_write(u32 msr, u64 value)
{
    unsigned long flags;
    struct model *model = model_enter(&flags);
    u64 *control = control_at(model, msr);
    int counter = counter_at(msr);

    if (counter >= 0)
        model->last_seen[counter] = model->count[counter] = value % COUNTER_RANGE;
    else if (control)
        *control = value;
    else if (msr == MSR_PERF_METRICS)
        write_metrics(model, value);
    else if (msr == MSR_CORE_PERF_GLOBAL_OVF_CTRL || msr == MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_CLR)
        model->status &= ~value;
    model_find_enabled(model);
    model_charge_access();
    model_leave(model, flags);
}

static u32 msr_of_rdpmc(u32 index)
{
    if (index & INTEL_PMC_FIXED_RDPMC_METRICS)
        return MSR_PERF_METRICS;
    return index & INTEL_PMC_FIXED_RDPMC_BASE ? MSR_CORE_PERF_FIXED_CTR0 + index % FIXED_COUNTERS
                                              : MSR_IA32_PERFCTR0 + index;
}

u64 model_rdpmc(u32 index)
{
    return model_read(msr_of_rdpmc(index));
}

bool model_emulate_rdpmc(struct pt_regs *regs)
{
    u16 opcode;

    if (!user_mode(regs) ||
        copy_from_user_nofault(&opcode, (void __user *)regs->ip, sizeof(opcode)) ||
        opcode != RDPMC_OPCODE)
        return false;

    this_cpu_write(model_of_cpu.busy, true);
    this_cpu_write(model_of_cpu.hides_entry, true);

    unsigned long flags;
    struct model *model = model_enter(&flags);
    u64 value = read_register(model, msr_of_rdpmc((u32)regs->cx));

    model_leave(model, flags);
    regs->ax = (u32)value;
    regs->dx = value >> 32;
    regs->ip += sizeof(opcode);
    return true;
}

/* A suspend powers the boot CPU off without taking it offline. */
static void lose_power(__always_unused void *unused)
{
    unsigned long flags;
    struct model *model = model_enter(&flags);

    memset(model->select, 0, sizeof(model->select));
    memset(model->count, 0, sizeof(model->count));
    model->fixed_control = model->status = model->enabled = 0;
    model_leave(model, flags);
}

/* The kernel reads this before and after a suspend, which so takes no real time. */
static void read_wall_clock(struct timespec64 *now)
{
    static time64_t seconds;

    seconds += SLEEP_SECONDS;
    *now = (struct timespec64){.tv_sec = seconds};
}

static int __init follow_suspends(void)
{
    static const struct syscore_ops operations = {.resume = lose_power};
    static struct syscore syscore = {.ops = &operations};

    x86_platform.get_wallclock = read_wall_clock;
    register_syscore(&syscore);
    return 0;
}
late_initcall(follow_suspends);
