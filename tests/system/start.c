/* Nothing from before the agent's start is counted. */
#include "support/test.h"

static void work_before_and_after_a_pause(void *)
{
    for (int step = 0; step < 2; step++) {
        load_faults(3000);
        load_spin_us(50000);
        worker_pause();
    }
}

SYSTEM_TEST(older_tasks_are_counted_from_the_agents_start, NEEDS_NOTHING)
{
    struct worker *worker = worker_start("older", work_before_and_after_a_pause, nullptr);

    worker_step(worker);

    struct usage earlier = worker->used;
    struct agent *agent = agent_start();

    worker_step(worker);

    struct span all = {metrics_parse(""), agent_scrape(agent)};
    double cpu_seconds = process_rise(all, "cpu_seconds", worker->pid);
    double wait_seconds = worker->used.wait_seconds - earlier.wait_seconds;

    check_equal(process_rise(all, "page_faults", worker->pid),
                worker->used.page_faults - earlier.page_faults);
    check_equal(process_rise(all, "context_switches", worker->pid),
                worker->used.context_switches - earlier.context_switches);
    check_close(cpu_seconds, worker->used.cpu_seconds - earlier.cpu_seconds, 0.2);
    check_range(process_rise(all, "wait_seconds", worker->pid), 0, wait_seconds * 1.01);
}

SYSTEM_TEST(a_task_running_at_the_start_brings_no_past, NEEDS_NOTHING)
{
    struct worker *spinner = worker_start("spinner", spin_forever, nullptr);

    worker_resume(spinner);
    sleep_ms(300);

    double before_start = process_cpu_seconds(spinner->pid);
    struct span all = {metrics_parse(""), agent_scrape(agent_start())};
    double since_start = process_cpu_seconds(spinner->pid) - before_start;

    check_range(process_rise(all, "cpu_seconds", spinner->pid), 0.001,
                since_start + machine_tick_seconds());
}
