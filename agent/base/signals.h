/* The signals that ask a program to end, and the calls on pidfds that glibc lacks before 2.36. */
#pragma once

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

constexpr int ENDING_SIGNALS[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};

/* Blocks them, apart from `spared`, and returns a descriptor that is readable once one is pending,
 * or -1. `spared` may be 0, and `usual_mask` NULL. */
int signals_catch_endings(int spared, sigset_t *usual_mask);

/* A hangup that nohup has us ignore would arrive after all if it were blocked or handled. */
bool signal_is_ignored_hangup(int number);

static inline int process_fd_open(pid_t pid)
{
    return (int)syscall(SYS_pidfd_open, pid, 0);
}

static inline void process_fd_signal(int fd, int number)
{
    syscall(SYS_pidfd_send_signal, fd, number, nullptr, 0);
}
