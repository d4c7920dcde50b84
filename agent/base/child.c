#include "base/child.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/invoker.h"
#include "base/signals.h"

constexpr int EXIT_NOT_RUNNABLE = 126;
constexpr int EXIT_NOT_FOUND = 127;
constexpr int EXIT_SIGNALLED = 128;

/* What comes back through the gate if there is no exec. */
struct failure {
    int result;
    struct error error;
};

static struct sigaction saved_actions[ARRAY_SIZE(ENDING_SIGNALS)];
static const struct child *relay_target;

[[noreturn]] static void run_when_released(int gate_fd, char *const *argv)
{
    struct failure failure = {};
    char go;

    /* What exec does before it renames the process is the command's work, not ours. */
    prctl(PR_SET_NAME, basename(argv[0]));
    /* Before the gate, so that looking the user up is not counted as the command's work. */
    failure.result = invoker_become(&failure.error);
    if (write(gate_fd, "", 1) != 1 || TEMP_FAILURE_RETRY(read(gate_fd, &go, 1)) != 1)
        _exit(EXIT_RUNTIME);
    if (failure.result == 0) {
        execvp(argv[0], argv);
        failure.result = error_set(&failure.error, errno, "%m");
    }
    send(gate_fd, &failure, sizeof(failure), MSG_NOSIGNAL);
    _exit(failure.result == -ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_RUNNABLE);
}

int child_hold(struct child *child, char *const *argv, struct error *error)
{
    int gate[2];
    char ready;

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, gate) < 0)
        return error_set(error, errno, "cannot start '%s': %m", argv[0]);

    CLEANUP(closep) int ours = gate[0];
    CLEANUP(closep) int theirs = gate[1];
    pid_t pid = fork();

    if (pid < 0)
        return error_set(error, errno, "cannot start '%s': %m", argv[0]);
    if (pid == 0) {
        closep(&ours);
        if (child->own_session)
            setsid();
        run_when_released(theirs, argv);
    }
    closep(&theirs);
    /* Were it inherited as ignored, the exit status would be thrown away. */
    signal(SIGCHLD, SIG_DFL);
    *child = (struct child){pid,     process_fd_open(pid), take_fd(&ours), EXIT_RUNTIME,
                            argv[0], child->own_session};
    if (child->ended_fd < 0 || TEMP_FAILURE_RETRY(read(child->gate_fd, &ready, 1)) < 0)
        return error_set(error, errno, "cannot watch '%s': %m", argv[0]);
    return 0;
}

static void relay(int number, siginfo_t *info, void *)
{
    int saved_errno = errno;

    /* The terminal's go to our whole process group, but its hangup only to the session's leader. */
    bool has_reached_child = info->si_code == SI_KERNEL ? number != SIGHUP || getsid(0) != getpid()
                                                        : info->si_pid == relay_target->pid;

    if (relay_target->own_session)
        kill(-relay_target->pid, number);
    else if (!has_reached_child)
        process_fd_signal(relay_target->ended_fd, number);
    errno = saved_errno;
}

static void start_relaying(const struct child *child)
{
    const struct sigaction action = {.sa_sigaction = relay, .sa_flags = SA_SIGINFO | SA_RESTART};

    relay_target = child;
    for (size_t i = 0; i < ARRAY_SIZE(ENDING_SIGNALS); i++)
        sigaction(ENDING_SIGNALS[i],
                  signal_is_ignored_hangup(ENDING_SIGNALS[i]) ? nullptr : &action,
                  &saved_actions[i]);
}

int child_release(struct child *child, struct error *error)
{
    CLEANUP(closep) int gate_fd = take_fd(&child->gate_fd);
    struct failure failure;

    start_relaying(child);
    send(gate_fd, "", 1, MSG_NOSIGNAL);
    if (TEMP_FAILURE_RETRY(read(gate_fd, &failure, sizeof(failure))) != sizeof(failure))
        return 0;
    child_wait(child);
    *error = failure.error;
    error_prefix(error, "cannot run '%s'", child->program);
    return failure.result;
}

int child_wait(struct child *child)
{
    int status;

    if (child->pid <= 0)
        return child->exit_status;
    closep(&child->gate_fd);
    if (TEMP_FAILURE_RETRY(waitpid(child->pid, &status, 0)) > 0)
        child->exit_status =
            WIFSIGNALED(status) ? EXIT_SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
    for (size_t i = 0; relay_target == child && i < ARRAY_SIZE(ENDING_SIGNALS); i++)
        sigaction(ENDING_SIGNALS[i], &saved_actions[i], nullptr);
    relay_target = nullptr;
    child->pid = 0;
    closep(&child->ended_fd);
    return child->exit_status;
}

bool child_reap_orphans(pid_t command)
{
    for (;;) {
        siginfo_t ended = {};

        if (waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) < 0 || !ended.si_pid)
            return false;
        if (ended.si_pid == command)
            return true;
        waitpid(ended.si_pid, nullptr, 0);
    }
}

int child_step_aside(struct error *error)
{
    pid_t pid = fork();

    if (pid <= 0)
        return pid < 0 ? error_set(error, errno, "cannot fork: %m") : 0;

    struct child successor = {pid, process_fd_open(pid), -1, .exit_status = EXIT_RUNTIME};

    signal(SIGCHLD, SIG_DFL);
    start_relaying(&successor);
    _exit(child_wait(&successor));
}

void child_destroy(struct child *child)
{
    child_wait(child);
}
