/* A wait shows while it lasts, and is not counted again when it ends. */
#include <sched.h>
#include <sys/resource.h>

#include "support/test.h"

constexpr double LEAST_SHOWN_WAIT = 0.01;

/* The hog leaves the kernel's own tasks some time, so it is not one in real time. */
static void hog_second_cpu(void *unused)
{
    machine_pin(1);
    check_call(setpriority(PRIO_PROCESS, 0, -20));
    spin_forever(unused);
}

static void hog_in_real_time(void *unused)
{
    machine_pin(1);
    check_call(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 2}));
    spin_forever(unused);
}

static void work_briefly(void *)
{
    worker_pause();
    load_spin_us(20000);
}

/* It is stopped, and will next run on the second CPU. */
static struct worker *start_victim(int policy)
{
    machine_pin(1);

    struct worker *victim = worker_start("victim", work_briefly, nullptr);

    machine_pin(0);
    check_call(sched_setscheduler(victim->pid, policy,
                                  &(struct sched_param){.sched_priority = policy == SCHED_FIFO}));
    worker_step(victim);
    return victim;
}

static struct worker *start_hog(void (*body)(void *))
{
    struct worker *hog = worker_start("hog", body, nullptr);

    worker_resume(hog);
    sleep_ms(50);
    return hog;
}

/* Each span of a starved task has a wait of its own length. Returns the last scrape. */
static const struct metrics *check_waits_throughout(struct agent *agent,
                                                    const struct worker *victim)
{
    struct span span = {.after = agent_scrape(agent)};

    for (int scrape = 0; scrape < 3; scrape++) {
        span = (struct span){span.after, agent_scrape(agent)};

        double doubt = LEAST_SHOWN_WAIT + machine_tick_seconds();

        check_range(process_rise(span, "wait_seconds", victim->pid),
                    span.after->asked_at - span.before->answered_at - doubt -
                        process_rise(span, "cpu_seconds", victim->pid),
                    span.after->answered_at - span.before->asked_at + doubt);
        check_promises(span);
    }
    return span.after;
}

static void check_starved(int policy, void (*hog_body)(void *))
{
    struct worker *victim = start_victim(policy);
    double earlier_wait = victim->used.wait_seconds;
    /* It has not run since before the agent started, and only scrapes drain. */
    struct agent *agent = agent_start("--interval=3600");
    struct span span = {.before = agent_scrape(agent)};
    struct worker *hog = start_hog(hog_body);

    worker_resume(victim);
    check_waits_throughout(agent, victim);
    check_call(kill(hog->pid, SIGKILL));
    worker_wait(victim);
    span.after = agent_scrape(agent);
    check_close(process_rise(span, "wait_seconds", victim->pid),
                victim->used.wait_seconds - earlier_wait, 0.1);
}

SYSTEM_TEST(a_starved_task_waits_in_every_scrape, NEEDS_TWO_CPUS)
{
    check_starved(SCHED_IDLE, hog_second_cpu);
}

SYSTEM_TEST(a_woken_task_that_has_never_run_waits_in_every_scrape, NEEDS_TWO_CPUS)
{
    check_starved(SCHED_FIFO, hog_in_real_time);
}

/* An emulated guest's CPUs take turns, so beside the hog an agent would take minutes to start. */
SYSTEM_TEST(a_wait_from_before_the_start_counts_from_the_start, NEEDS_HOST | NEEDS_TWO_CPUS)
{
    struct worker *victim = start_victim(SCHED_FIFO), *hog = start_hog(hog_in_real_time);

    worker_resume(victim);
    sleep_ms(1000);

    double launched = now_seconds();
    struct agent *agent = agent_start();
    double serving = now_seconds();

    sleep_ms(300);

    double freed = now_seconds();

    check_call(kill(hog->pid, SIGKILL));
    worker_wait(victim);

    double ended = now_seconds();

    check_range(
        metrics_sum(agent_scrape(agent), "pmu_comm_wait_seconds_total{comm=\"%s\"}", victim->name),
        freed - serving, ended - launched);
}
