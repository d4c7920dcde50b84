/* The workloads are what the other tests take them for. No program of ours runs here. */
#include "support/test.h"

SYSTEM_TEST(workload_takes_the_faults_asked_for, NEEDS_NOTHING)
{
    struct worker *worker = worker_start("faults", take_faults, AMOUNT(5000));

    worker_step(worker);
    check_range(worker->used.page_faults, 5000, 5010);
}

SYSTEM_TEST(workload_runs_the_instructions_asked_for, NEEDS_PMU)
{
    struct command *perf = command_run(0, "perf", "stat", "-x,", "-e", "instructions:u", "workload",
                                       "instructions", "100000000");

    double counted_by_perf = strtod(command_errors(perf), nullptr);

    check_close(counted_by_perf, 100e6, 0.1);
}
