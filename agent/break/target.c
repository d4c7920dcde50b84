#include "break/target.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/file.h"

constexpr int KERNEL_THREAD_FLAG = 0x00200000; /* PF_KTHREAD */
constexpr int PATIENCE_SECONDS = 30;

struct thread_stat {
    char state;
    unsigned flags;
};

static struct thread_stat read_stat(pid_t tid)
{
    struct thread_stat stat = {.state = 'X'};
    char text[2048];

    /* The name, in parentheses, may hold anything. */
    if (file_read(text, sizeof(text), "/proc/%d/task/%d/stat", tid, tid) == 0 && strrchr(text, ')'))
        sscanf(strrchr(text, ')'), ") %c %*d %*d %*d %*d %*d %u", &stat.state, &stat.flags);
    return stat;
}

static bool has_ended(pid_t tid)
{
    return strchr("ZX", read_stat(tid).state);
}

static pid_t process_of(pid_t tid)
{
    char text[1024];

    /* The line is near the start, so a file that does not fit will do. */
    file_read(text, sizeof(text), "/proc/%d/status", tid);

    const char *line = strstr(text, "\nTgid:");

    return line ? (pid_t)strtol(strchr(line, ':') + 1, nullptr, 10) : 0;
}

int target_find(struct target *target, pid_t tid, struct error *error)
{
    *target = (struct target){process_of(tid), tid};
    if (target->pid == 0 || has_ended(tid))
        return error_set(error, ESRCH, "there is no running thread %d", tid);
    if (read_stat(tid).flags & KERNEL_THREAD_FLAG)
        return error_set(error, EPERM, "%d is a kernel thread, which cannot be stopped", tid);
    if (target->pid == 1 || target->pid == getpid())
        return error_set(error, EPERM, "%d belongs to %s, which cannot be stopped", tid,
                         target->pid == 1 ? "init" : "pmuctl");
    if (tgkill(target->pid, tid, 0) < 0)
        return error_set(error, errno, "cannot stop thread %d: %m; run as root", tid);
    return 0;
}

bool target_is_stopped(const struct target *target)
{
    return strchr("Tt", read_stat(target->tid).state);
}

int target_stop(const struct target *target, struct error *error)
{
    const struct timespec pause = clock_timespec(NS_PER_MS);
    uint64_t deadline = clock_now_ns() + PATIENCE_SECONDS * NS_PER_SECOND;

    /* A container's first process ignores the counter's signal, but not one from outside. */
    if (!target_is_stopped(target))
        tgkill(target->pid, target->tid, SIGSTOP);
    for (; !target_is_stopped(target); nanosleep(&pause, nullptr)) {
        if (has_ended(target->tid))
            return error_set(error, ESRCH, "thread %d reached the count only as it ended",
                             target->tid);
        if (clock_now_ns() > deadline)
            return error_set(error, ETIMEDOUT,
                             "thread %d reached the count and was sent SIGSTOP, but has not "
                             "stopped in %d seconds",
                             target->tid, PATIENCE_SECONDS);
    }
    return 0;
}
