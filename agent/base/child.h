/* A user's COMMAND, held before its exec until the counters are ready. One at a time.
 *
 * It keeps our stdio, process group and signal settings, and under sudo it runs as the user who
 * called sudo. While it runs we outlive SIGINT, SIGQUIT, SIGTERM and SIGHUP, so as to report on it:
 * the terminal's reach it by themselves, and those sent to us alone are passed on. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct child {
    pid_t pid;       /* 0 before child_hold and after child_wait */
    int ended_fd;    /* readable once it has ended */
    int gate_fd;     /* private */
    int exit_status; /* a shell's: its own, 128 + a signal, 127 if not found, 126 if not runnable */
    const char *program;
    bool own_session; /* set before child_hold; its process group is then passed every signal */
};

/* Forks. Call it before kernel_prepare, whose raised limits the command must not inherit. */
int child_hold(struct child *child, char *const *argv, struct error *error);

/* Lets it go, and returns once it has called exec. A failure sets exit_status too. */
int child_release(struct child *child, struct error *error);

/* Waits for its end, reaps it, restores our signal settings, and returns exit_status. */
int child_wait(struct child *child);

/* For a subreaper: reaps the orphans that have ended, and stops at `command`. Returns whether that
 * has ended. */
bool child_reap_orphans(pid_t command);

/* Forks, and returns only in the new process, which has no children. The old one passes signals on
 * to it and exits with its status. */
int child_step_aside(struct error *error);

/* For CLEANUP; accepts a zeroed child. One still held never runs; one still running is awaited. */
void child_destroy(struct child *child);
