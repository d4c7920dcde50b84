/* A process that runs a function of the test's, in steps, with the kernel's own account of them.
 *
 * A worker is stopped and off its CPU between steps, so what the agent counts between a scrape
 * before a step and one after it is what `used` holds. */
#pragma once

#include <pthread.h>
#include <sys/types.h>

struct usage {
    double cpu_seconds, page_faults, context_switches; /* getrusage's, with reaped children */
    double wait_seconds;                               /* schedstat's, of the first thread */
};

struct worker {
    pid_t pid;
    const char *name;
    bool ended;
    struct usage used; /* since worker_start returned */
    struct usage at_start;
};

/* Returns with the worker named unique(name), and stopped just before `body`. */
struct worker *worker_start(const char *name, void (*body)(void *), void *argument);
void worker_resume(const struct worker *worker);
/* Until it pauses or ends. Fails the test if the worker failed. */
void worker_wait(struct worker *worker);
/* Both of the above. */
void worker_step(struct worker *worker);
/* Steps them all at once. Fails the test unless each has had more than that many switches. */
void worker_take_turns(struct worker *const *workers, size_t count, double switches);

/* A path to the `workload` program under which it runs as `comm`. */
const char *workload_named(const char *comm);

/* The rest is for bodies. */

void worker_pause(void);
void worker_rename(const char *comm);
[[noreturn]] void worker_exec(const char *const *words);
pid_t worker_fork(void (*body)(void *), void *argument);
/* Waits for the child's last switch, so that getrusage misses nothing of it. Returns the seconds
 * that it waited for a CPU, which getrusage does not pass on. */
double worker_reap(pid_t child);
/* Forks and reaps `count` children, with up to `at_once` alive. Returns the sum of the above. */
double worker_fork_many(unsigned count, unsigned at_once, void (*body)(void *), void *argument);

pthread_t worker_thread(void *(*body)(void *), void *argument);

/* Bodies. Their argument is AMOUNT(n). */
#define AMOUNT(n) (&(unsigned){n})
void take_faults(void *amount);
void run_instructions(void *amount); /* then pauses, so that the exit is not counted */
void spin_forever(void *unused);

/* The number after `key` in /proc/PID/status. */
unsigned long long process_status(pid_t pid, const char *key, int base);
size_t process_descriptors(pid_t pid);
/* The kernel's figure, which for a running process is up to a tick old. */
double process_cpu_seconds(pid_t pid);
