/* Time on the CPU and time waiting for it, against the scheduler's own figures. */
#include <sched.h>

#include "support/test.h"

static void check_matches_scheduler(void (*body)(void *))
{
    struct agent *agent = agent_start("--interval=50ms");
    struct worker *worker = worker_start("waiter", body, nullptr);

    for (int cpu = 0; cpu < 2 && cpu < machine_cpu_count(); cpu++) {
        machine_pin(cpu);
        worker_resume(worker_start("rival", spin_forever, nullptr));
    }
    machine_pin(-1);

    struct span span = agent_watch_step(agent, worker);
    double wait_seconds = process_rise(span, "wait_seconds", worker->pid);
    double cpu_seconds = process_rise(span, "cpu_seconds", worker->pid);

    check(worker->used.wait_seconds > 0.02, "the rivals did not keep the worker waiting");
    check_close(wait_seconds, worker->used.wait_seconds, 1);
    check_close(cpu_seconds, worker->used.cpu_seconds, 0.2);
    check_equal(process_rise(span, "context_switches", worker->pid), worker->used.context_switches);
    check_promises(span);
}

static void work_and_sleep_on_one_cpu(void *)
{
    machine_pin(0);
    for (int round = 0; round < 10; round++) {
        load_spin_us(10000);
        sleep_ms(5);
    }
}

SYSTEM_TEST(wait_time_matches_schedstat, NEEDS_NOTHING)
{
    check_matches_scheduler(work_and_sleep_on_one_cpu);
}

static void hop_between_cpus(void *)
{
    for (unsigned round = 0; round < scaled(100, 30); round++) {
        machine_pin((int)round % 2);
        load_spin_us(5000);
    }
}

SYSTEM_TEST(a_migrating_thread_matches_schedstat, NEEDS_TWO_CPUS)
{
    check_matches_scheduler(hop_between_cpus);
}

static void spin_in_real_time(void *unused)
{
    machine_pin(1);
    check_call(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1}));
    spin_forever(unused);
}

SYSTEM_TEST(a_thread_that_never_switches_is_up_to_date, NEEDS_TWO_CPUS)
{
    constexpr int WANTED = 3;
    constexpr int MOST_SCRAPES = 40;

    machine_pin(0);

    /* With this interval, only the scrapes drain. */
    struct agent *agent = agent_start("--interval=3600");
    struct worker *spinner = worker_start("spinner", spin_in_real_time, nullptr);
    struct span span = {.before = agent_scrape(agent)};
    double at_start = process_cpu_seconds(spinner->pid);
    int undisturbed = 0;

    worker_resume(spinner);
    for (int scrape = 0; undisturbed < WANTED; scrape++) {
        unsigned long long switches =
            process_status(spinner->pid, "nonvoluntary_ctxt_switches", 10);

        check(scrape < MOST_SCRAPES, "the spinner is switched out between any two scrapes");
        sleep_ms(260);

        /* The kernel's figure is as of the last tick, so the scrape may not be behind it. */
        double least = process_cpu_seconds(spinner->pid) - at_start;

        span.after = agent_scrape_now(agent);

        double most = process_cpu_seconds(spinner->pid) - at_start + machine_tick_seconds();

        check_range(process_rise(span, "cpu_seconds", spinner->pid), least - 1e-6, most);
        undisturbed += switches == process_status(spinner->pid, "nonvoluntary_ctxt_switches", 10);
    }
}

static void sleep_often(void *)
{
    for (unsigned round = 0; round < scaled(2000, 300); round++)
        usleep(100);
}

static struct span check_switches_match_getrusage(void)
{
    struct agent *agent = agent_start("--interval=20ms");
    struct worker *worker = worker_start("sleeper", sleep_often, nullptr);
    struct span span = agent_watch_step(agent, worker);

    check_equal(process_rise(span, "context_switches", worker->pid), worker->used.context_switches);
    check_promises(span);
    return span;
}

SYSTEM_TEST(switches_match_getrusage, NEEDS_NOTHING)
{
    check_switches_match_getrusage();
}

SYSTEM_TEST(switches_are_exact_on_a_kernel_that_skips_the_program, NEEDS_MODEL)
{
    model_set("watches_programs", "1");
    model_set("skips_switches_from_idle", "7");

    struct span span = check_switches_match_getrusage();

    check_range(span_rise(span, "pmu_agent_lost_total{reason=\"missed_switch\"}"), 30, INFINITY);
    check_range(span_rise(span, "pmu_agent_lost_seconds_total{reason=\"missed_switch\"}"), 1e-6,
                span_rise(span, "pmu_cpu_seconds_total{state=\"busy\"}"));
}
