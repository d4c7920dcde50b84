/* pmu-top -- COMMAND. The kernel marks every task that descends from us, and as a subreaper we stay
 * the ancestor of the orphans. */
#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "base/child.h"
#include "base/clock.h"
#include "top/run.h"

constexpr int LAST_SWITCH_TRIES = 200;
constexpr int LAST_SWITCH_PAUSE_US = 250;

static bool has_children(void)
{
    return waitid(P_ALL, 0, &(siginfo_t){}, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static bool shows_end_of(const struct snapshot *snapshot, pid_t pid)
{
    for (size_t i = 0; i < snapshot->rows.count; i++)
        if (snapshot->rows.items[i].pid == (uint32_t)pid &&
            snapshot->rows.items[i].flags & ROW_PROCESS_EXITED)
            return true;
    return false;
}

static void count_until_end(struct source *source, pid_t command, int signal_fd)
{
    struct signalfd_siginfo signal;
    struct error never;
    bool end_seen = false;

    source->due_ns = UINT64_MAX;
    while (!child_reap_orphans(command)) {
        source_step(source, signal_fd, &never);
        end_seen |= shows_end_of(source->latest, command);
        while (read(signal_fd, &signal, sizeof(signal)) > 0)
            continue;
    }

    uint64_t ended_ns = clock_now_ns();

    /* A process is reported dead before its last switch, which brings its counts up to date. */
    for (int i = 0; i < LAST_SWITCH_TRIES; i++) {
        source_drain(source);
        if (end_seen || shows_end_of(source->latest, command))
            break;
        usleep(LAST_SWITCH_PAUSE_US);
    }
    source->ledger->open.span_ns = ended_ns - source->ledger->open.start_ns;
    ledger_turn(source->ledger, source->latest);
}

static int start(struct child *child, char **command, int *signal_fd, struct error *error)
{
    sigset_t signals;
    /* Children that came with our exec, as in `2> >(tee log)`, are not the command's. */
    int result = has_children() ? child_step_aside(error) : 0;

    if (result < 0 || (result = child_hold(child, command, error)) < 0)
        return result;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &signals, nullptr);
    if ((*signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK)) < 0 ||
        prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        return error_set(error, errno, "cannot watch the command's descendants: %m");
    return 0;
}

int run_command(const struct top_settings *settings)
{
    CLEANUP(child_destroy) struct child child = {};
    CLEANUP(source_close) struct source source = {};
    CLEANUP(printer_close) struct printer printer = {};
    CLEANUP(closep) int signal_fd = -1;
    struct error error;

    if (start(&child, settings->command, &signal_fd, &error) < 0)
        return run_fail(EXIT_RUNTIME, &error);

    int status = run_open(&source, &printer, settings);

    if (status != EXIT_SUCCESS)
        return status;
    if (child_release(&child, &error) < 0)
        return run_fail(child.exit_status, &error);
    count_until_end(&source, child.pid, signal_fd);
    printer.exit_status = child_wait(&child);
    child_reap_orphans(0);
    printer.left_running = has_children();
    if (printer_print(&printer, source.ledger, &error) < 0)
        return run_fail(printer.exit_status ?: EXIT_RUNTIME, &error);
    return printer.exit_status;
}
