#include "worker.h"

#include <glob.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "check.h"
#include "load.h"
#include "sandbox.h"
#include "suite.h"

/* A child's parent hears that it stopped or exited while it is still running. Reading its
 * `syscall` file waits for a task that is going to sleep to leave the CPU. */
static void wait_until_off_cpu(pid_t child)
{
    char state[256];
    siginfo_t info;

    check_call(waitid(P_PID, (id_t)child, &info, WEXITED | WSTOPPED | WNOWAIT));
    for (;;) {
        check(file_read(state, sizeof(state), "/proc/%d/syscall", child) == 0,
              "cannot read /proc/%d/syscall", child);
        if (strcmp(state, "running") != 0)
            return;
        usleep(50);
    }
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static double read_wait_seconds(pid_t pid)
{
    char text[128];

    check(file_read(text, sizeof(text), "/proc/%d/schedstat", pid) == 0,
          "cannot read /proc/%d/schedstat", pid);
    return strtod(text + strcspn(text, " "), nullptr) / 1e9;
}

void worker_wait(struct worker *worker)
{
    struct rusage total;
    int status;

    wait_until_off_cpu(worker->pid);

    double wait_seconds = read_wait_seconds(worker->pid);
    const struct usage *start = &worker->at_start;

    check_call(wait4(worker->pid, &status, WUNTRACED, &total));
    worker->ended = !WIFSTOPPED(status);
    check(!worker->ended || status == 0, "%s ended with wait status %#x", worker->name, status);
    worker->used = (struct usage){
        seconds_of(total.ru_utime) + seconds_of(total.ru_stime) - start->cpu_seconds,
        (double)(total.ru_minflt + total.ru_majflt) - start->page_faults,
        (double)(total.ru_nvcsw + total.ru_nivcsw) - start->context_switches,
        wait_seconds - start->wait_seconds,
    };
}

struct worker *worker_start(const char *name, void (*body)(void *), void *argument)
{
    struct worker *worker = sandbox_alloc(sizeof(*worker));

    worker->name = unique(name);
    worker->pid = sandbox_fork();
    if (worker->pid == 0) {
        worker_rename(worker->name);
        worker_pause();
        body(argument);
        _exit(EXIT_SUCCESS);
    }
    worker_wait(worker);
    worker->at_start = worker->used;
    worker->used = (struct usage){};
    return worker;
}

void worker_resume(const struct worker *worker)
{
    check(!worker->ended, "%s has already ended", worker->name);
    check_call(kill(worker->pid, SIGCONT));
}

void worker_step(struct worker *worker)
{
    worker_resume(worker);
    worker_wait(worker);
}

void worker_take_turns(struct worker *const *workers, size_t count, double switches)
{
    for (size_t i = 0; i < count; i++)
        worker_resume(workers[i]);
    for (size_t i = 0; i < count; i++) {
        worker_wait(workers[i]);
        check(workers[i]->used.context_switches > switches, "the workers did not take turns");
    }
}

const char *workload_named(const char *comm)
{
    const char *link = scratch_path(comm);

    unlink(link);
    check_call(symlink(format("%s/workload", suite_directory()), link));
    return link;
}

void worker_pause(void)
{
    raise(SIGSTOP);
}

void worker_rename(const char *comm)
{
    check_call(prctl(PR_SET_NAME, comm));
}

void worker_exec(const char *const *words)
{
    execve(words[0], (char *const *)words, (char *const[]){nullptr});
    check_failed(__FILE__, __LINE__, "%s: %m", words[0]);
}

pid_t worker_fork(void (*body)(void *), void *argument)
{
    pid_t child = check_call(fork());

    if (child == 0) {
        body(argument);
        _exit(EXIT_SUCCESS);
    }
    return child;
}

double worker_reap(pid_t child)
{
    int status;

    wait_until_off_cpu(child);

    double wait_seconds = read_wait_seconds(child);

    check_call(waitpid(child, &status, 0));
    check(status == 0, "a worker's child ended with wait status %#x", status);
    return wait_seconds;
}

double worker_fork_many(unsigned count, unsigned at_once, void (*body)(void *), void *argument)
{
    pid_t *alive = sandbox_alloc(at_once * sizeof(*alive));
    double wait_seconds = 0;

    for (unsigned i = 0; i < count + at_once; i++) {
        pid_t *place = &alive[i % at_once];

        if (*place)
            wait_seconds += worker_reap(*place);
        *place = i < count ? worker_fork(body, argument) : 0;
    }
    return wait_seconds;
}

pthread_t worker_thread(void *(*body)(void *), void *argument)
{
    pthread_t thread;

    check(pthread_create(&thread, nullptr, body, argument) == 0, "cannot start a thread");
    return thread;
}

void take_faults(void *amount)
{
    load_faults(*(unsigned *)amount);
}

void run_instructions(void *amount)
{
    load_instructions(*(unsigned *)amount);
    worker_pause();
}

void spin_forever(void *)
{
    for (;;)
        load_instructions(1000000);
}

unsigned long long process_status(pid_t pid, const char *key, int base)
{
    const char *status = read_text(format("/proc/%d/status", pid));
    const char *line = strstr(status, format("\n%s:", key));

    check(line, "no %s in:\n%s", key, status);
    return strtoull(line + strlen(key) + 2, nullptr, base);
}

double process_cpu_seconds(pid_t pid)
{
    clockid_t clock;

    check(clock_getcpuclockid(pid, &clock) == 0, "process %d has no clock", pid);
    return (double)clock_read_ns(clock) / 1e9;
}

size_t process_descriptors(pid_t pid)
{
    CLEANUP(globfree) glob_t found = {};

    check(glob(format("/proc/%d/fdinfo/*", pid), GLOB_NOSORT, nullptr, &found) == 0, "%d is gone",
          pid);
    return found.gl_pathc;
}
