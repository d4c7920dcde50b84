/* The signals that ask a program to end, and the calls on pidfds that glibc lacks before 2.36. */
#pragma once

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

constexpr int ENDING_SIGNALS[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};

/* Blocks them, and returns a descriptor that is readable once one is pending, or -1. `usual_mask`
 * may be NULL. */
int signals_catch_endings(sigset_t *usual_mask);

static inline int process_fd_open(pid_t pid)
{
    return (int)syscall(SYS_pidfd_open, pid, 0);
}

static inline void process_fd_signal(int fd, int number)
{
    syscall(SYS_pidfd_send_signal, fd, number, nullptr, 0);
}
