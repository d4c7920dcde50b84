#include "crowd.h"

#include <semaphore.h>

/* Two gates, used in turn, so that no thread passes twice in one stir. */
static struct gates {
    sem_t open[2], passed;
} *gates;

static void *run_when_told(void *unused)
{
    for (unsigned turn = 0;; turn++) {
        sem_post(&gates->passed);
        sem_wait(&gates->open[turn % 2]);
    }
    return unused;
}

static void run_process(void *argument)
{
    const struct crowd *crowd = argument;

    for (unsigned thread = 1; thread < crowd->threads_each; thread++)
        worker_thread(run_when_told, nullptr);
    run_when_told(nullptr);
}

static void run_parent(void *argument)
{
    const struct crowd *crowd = argument;
    unsigned threads = crowd->processes * crowd->threads_each;

    for (unsigned i = 0; i < crowd->processes; i++) {
        worker_rename(unique(format("name%u", i % crowd->names)));

        pid_t child = worker_fork(run_process, argument);

        if (crowd->cgroups)
            cgroup_move(cgroup_path(format("%d-%u", getpid(), i % crowd->cgroups)), child);
    }
    for (unsigned turn = 0;; turn++) {
        for (unsigned i = 0; i < threads; i++)
            sem_wait(&gates->passed);
        worker_pause();
        for (unsigned i = 0; i < threads; i++)
            sem_post(&gates->open[turn % 2]);
    }
}

void crowd_start(struct crowd *crowd)
{
    gates = sandbox_share(sizeof(*gates));
    check_call(sem_init(&gates->open[0], true, 0) | sem_init(&gates->open[1], true, 0) |
               sem_init(&gates->passed, true, 0));
    crowd->parent = worker_start("crowd", run_parent, crowd);
    for (unsigned i = 0; i < crowd->cgroups; i++)
        cgroup_make(format("%d-%u", crowd->parent->pid, i));
    worker_step(crowd->parent);
}

void crowd_stir(const struct crowd *crowd)
{
    worker_step(crowd->parent);
}
