#include "break/run_to.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>

#include "base/child.h"
#include "base/cleanup.h"
#include "base/log.h"
#include "base/signals.h"
#include "break/report.h"

/* Older kernels wake nobody when a pinned event loses its counter. */
constexpr int CHECK_EVERY_MS = 250;

struct run {
    const struct break_settings *settings;
    const struct event *event;
    struct child child;
    struct target target;
    struct trap trap;
    int signals;
};

static void run_destroy(struct run *run)
{
    trap_close(&run->trap);
    closep(&run->signals);
}

/* Returns the events of the trap, 0 after a while, or -EINTR for a signal that is not a command's.
 */
static int wait_for_trap(const struct run *run)
{
    struct pollfd fds[] = {{run->trap.fd, POLLIN, 0}, {run->signals, POLLIN, 0}};

    poll(fds, ARRAY_SIZE(fds), CHECK_EVERY_MS);
    return fds[1].revents ? -EINTR : fds[0].revents;
}

static int start_command(struct run *run, struct error *error)
{
    /* When a process group with a stopped member loses its last tie to its session, as the
     * command's would when we exit, the kernel sends it SIGHUP and SIGCONT. */
    run->child.own_session = true;

    int result = child_hold(&run->child, run->settings->command, error);

    run->target = (struct target){run->child.pid, run->child.pid};
    return result ?: trap_set(&run->trap, run->event, run->settings->count, run->child.pid, true, error)
                  ?: child_release(&run->child, error);
}

static int attach(struct run *run, struct error *error)
{
    const struct break_settings *settings = run->settings;
    int result = target_find(&run->target, settings->tid, error);
    bool stopped = target_is_stopped(&run->target);

    run->signals = signals_catch_endings(0, nullptr);
    result =
        result ?: trap_set(&run->trap, run->event, settings->count, settings->tid, false, error);
    if (result < 0)
        return result;
    if (stopped && settings->resume)
        kill(run->target.pid, SIGCONT);
    else if (stopped)
        log_message("thread %d is stopped; waiting for it to be continued, as --continue would do",
                    settings->tid);
    else if (log_verbose)
        log_message("counting %s on thread %d", run->event->spec, settings->tid);
    return 0;
}

static int await_overflow(const struct run *run, struct error *error)
{
    uint64_t count = 0;
    int news = 0, result = 0;

    while (result == 0 && news >= 0 && !(news & POLLHUP) && !trap_sample(&run->trap)) {
        news = wait_for_trap(run);
        result = trap_read(&run->trap, &count, error);
    }
    /* It may yet spring, and must not stop the thread unreported. */
    if (!trap_sample(&run->trap))
        trap_disarm(&run->trap);
    if (trap_sample(&run->trap))
        return 0;
    if (result < 0)
        return result;
    return error_set(error, ECANCELED, "%s after %" PRIu64 " of %" PRIu64 " %s",
                     news < 0 ? "interrupted, with the thread left as it was,"
                              : "the thread ended, or ran a set-user-ID program,",
                     count, run->settings->count, run->event->spec);
}

static int report_stop(const struct run *run, struct error *error)
{
    struct stop stop = {run->target, run->event->spec, trap_sample(&run->trap), 0};
    sigset_t usual_mask;
    /* A signal that was passed on now would wait in the stopped command, and end it later. */
    CLEANUP(closep) int held_signals = signals_catch_endings(0, &usual_mask);
    int result =
        target_stop(&run->target, error) ?: trap_read(&run->trap, &stop.final_count, error);

    trap_disarm(&run->trap);
    if (result == 0)
        stop_print(&stop, run->settings->json);
    else
        sigprocmask(SIG_SETMASK, &usual_mask, nullptr);
    return result;
}

int run_to_count(const struct break_settings *settings, const struct event *event)
{
    CLEANUP(run_destroy) struct run run = {settings, event, .trap.fd = -1, .signals = -1};
    struct error error;

    if ((settings->tid ? attach(&run, &error) : start_command(&run, &error)) < 0) {
        log_message("%s", error.text);
        return child_wait(&run.child) ?: EXIT_RUNTIME;
    }
    if ((await_overflow(&run, &error) ?: report_stop(&run, &error)) == 0)
        return EXIT_SUCCESS;
    log_message("%s", error.text);
    /* A command that was not stopped is ours until it ends. */
    if (run.child.pid)
        log_message("'%s' exited with status %d", run.child.program, child_wait(&run.child));
    return EXIT_RUNTIME;
}
