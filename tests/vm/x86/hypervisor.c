/* What a hypervisor does to a PMU, as files in /sys/module/kernel/parameters: its prices and its
 * faults. Also there is what the drivers have done, for a test to compare with. */
#include <asm/msr.h>
#include <linux/moduleparam.h>
#include <linux/perf_event.h>

#include "../perf_event.h"
#include "model.h"

#undef MODULE_PARAM_PREFIX
#define MODULE_PARAM_PREFIX "kernel."

static ulong pmu_accesses, pmu_interrupts, pmu_interrupts_in_switch, pmu_interrupts_in_request;
module_param(pmu_accesses, ulong, 0444);
module_param(pmu_interrupts, ulong, 0444);
module_param(pmu_interrupts_in_switch, ulong, 0444);
module_param(pmu_interrupts_in_request, ulong, 0444);

bool model_watches_programs;
module_param_named(pmu_watches_programs, model_watches_programs, bool, 0644);

static uint pmu_skips_switches_from_idle;
module_param(pmu_skips_switches_from_idle, uint, 0644);

bool model_skips_program(enum model_place place)
{
    static uint switches;
    uint period = READ_ONCE(pmu_skips_switches_from_idle);

    return period && place == MODEL_SWITCH_PROGRAM && is_idle_task(current) &&
           ++switches % period == 0;
}

static ulong pmu_access_ns, pmu_interrupt_ns, pmu_filtered_event;
module_param(pmu_access_ns, ulong, 0644);
module_param(pmu_interrupt_ns, ulong, 0644);
module_param(pmu_filtered_event, ulong, 0644);

static bool pmu_drops_interrupts, pmu_needs_exclude_guest;
module_param(pmu_drops_interrupts, bool, 0644);
module_param(pmu_needs_exclude_guest, bool, 0644);

static ulong step_back_by;

static int step_back(const char *text, const struct kernel_param *parameter)
{
    int result = param_set_ulong(text, parameter);
    int cpu;

    for_each_online_cpu (cpu)
        per_cpu(model_of_cpu, cpu).stepping_back =
            step_back_by ? per_cpu(model_of_cpu, cpu).enabled : 0;
    return result;
}

static const struct kernel_param_ops step_back_operations = {.set = step_back,
                                                             .get = param_get_ulong};
module_param_cb(pmu_step_back, &step_back_operations, &step_back_by, 0644);

/* Each of these would keep a VM with a mediated PMU from starting. The watchdog has no owner. */
static int count_guest_events(char *text, __always_unused const struct kernel_param *unused)
{
    const struct cpu_hw_events *cpu = get_cpu_ptr(&cpu_hw_events);
    int count = 0;

    for (int i = 0; i < cpu->n_events; i++)
        count += !IS_ERR(cpu->event_list[i]->owner) && !cpu->event_list[i]->attr.exclude_guest;
    put_cpu_ptr(&cpu_hw_events);
    return sysfs_emit(text, "%d\n", count);
}

static const struct kernel_param_ops guest_event_operations = {.get = count_guest_events};
module_param_cb(pmu_guest_events, &guest_event_operations, NULL, 0444);

/* KVM's own switch, which Linux 6.12 does not have yet. It changes nothing in the model. */
#undef MODULE_PARAM_PREFIX
#define MODULE_PARAM_PREFIX "kvm_intel."

static bool enable_mediated_pmu;
module_param(enable_mediated_pmu, bool, 0644);

static void spend(u64 ns)
{
    for (u64 end = ns ? rdtsc() + ns : 0; end && rdtsc() < end;)
        continue;
}

void model_charge_access(void)
{
    pmu_accesses++;
    spend(pmu_access_ns);
}

void model_charge_interrupt(enum model_place place)
{
    pmu_interrupts++;
    pmu_interrupts_in_switch += place == MODEL_SWITCH_PROGRAM;
    pmu_interrupts_in_request += place == MODEL_REQUESTED_PROGRAM;
    spend(pmu_interrupt_ns);
}

bool model_filters(u64 select)
{
    return (select & 0xffff) == pmu_filtered_event;
}

bool model_drops_interrupts(void)
{
    return pmu_drops_interrupts;
}

u64 model_step_back_by(void)
{
    return step_back_by;
}

bool model_refuses(const struct perf_event *event)
{
    return pmu_needs_exclude_guest && !event->attr.exclude_guest;
}
