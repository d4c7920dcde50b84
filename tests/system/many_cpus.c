/* Large machines. */
#include <sys/resource.h>

#include "support/test.h"

constexpr int FAULTS_PER_CPU = 100;

static void fault_on_every_cpu(void *)
{
    for (int cpu = 0; cpu < machine_cpu_count(); cpu++) {
        machine_pin(cpu);
        load_faults(FAULTS_PER_CPU);
    }
}

/* Fewer than the counters need, as 1,024 are for 512 CPUs. */
static void lower_soft_descriptor_limit(void)
{
    check_call(setrlimit(RLIMIT_NOFILE, &(struct rlimit){128, 4096}));
}

SYSTEM_TEST(every_one_of_64_cpus_counts, NEEDS_GUEST | NEEDS_64_CPUS)
{
    struct agent *agent =
        agent_start_with(WORDS("--events=instructions,minor-faults"), lower_soft_descriptor_limit);
    struct worker *worker = worker_start("tourist", fault_on_every_cpu, nullptr);
    struct span span = agent_watch_step(agent, worker);

    check_equal(process_rise(span, "page_faults", worker->pid), worker->used.page_faults);
    check_equal(process_rise(span, "context_switches", worker->pid), worker->used.context_switches);
    check_equal(metrics_sum(span.after, "pmu_cpu_active"), machine_cpu_count());
    for (int cpu = 0; cpu < machine_cpu_count(); cpu++)
        for (const char *const *count = WORDS("minor_faults", "instructions"); *count; count++)
            check_range(span_rise(span, "pmu_cpu_%s_total{cpu=\"%d\",state=\"busy\"}", *count, cpu),
                        FAULTS_PER_CPU, INFINITY);
    check_promises(span);
}
