#include "profile/selection.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/vfs.h>

#include "base/cgroup_mount.h"
#include "base/cleanup.h"
#include "base/text.h"

DEFINE_CLEANUP(DIR *, closedir)

static int open_process(struct sample_scope *scope, pid_t pid, struct error *error)
{
    scope->kind = PROFILE_PROCESS;
    scope->pid = pid;
    snprintf(scope->title, sizeof(scope->title), "process %d", pid);
    if ((scope->pid_fd = pidfd_open(scope->pid, 0)) >= 0)
        return 0;
    if (errno == EINVAL || errno == ENOENT)
        return error_set(error, ESRCH, "%d is a thread; give the id of its process", pid);
    return error_set(error, errno, "cannot profile process %d: %m", pid);
}

static int open_if_cgroup(int directory, const char *path)
{
    CLEANUP(closep) int fd = openat(directory, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct statfs filesystem;

    return fstatfs(fd, &filesystem) == 0 && filesystem.f_type == CGROUP2_SUPER_MAGIC ? take_fd(&fd)
                                                                                     : -1;
}

/* Either a directory, or a path as /proc/PID/cgroup and the metrics have it. */
static int open_cgroup(struct sample_scope *scope, const char *path, struct error *error)
{
    scope->kind = PROFILE_CGROUP;
    snprintf(scope->title, sizeof(scope->title), "cgroup %s", path);
    if ((scope->cgroup_fd = open_if_cgroup(AT_FDCWD, path)) < 0 && path[0]) {
        CLEANUP(cgroup_mount_close) struct cgroup_mount mount = cgroup_mount_open();
        const char *relative = path + strspn(path, "/");

        scope->cgroup_fd = open_if_cgroup(mount.fd, relative[0] ? relative : ".");
    }
    if (scope->cgroup_fd < 0)
        return error_set(error, ENOENT,
                         "there is no cgroup v2 '%s'; pmu-top --by cgroup lists the busy ones",
                         path);
    return 0;
}

static int hold_command(struct sample_scope *scope, const struct scope_settings *settings,
                        struct error *error)
{
    CLEANUP(closep) int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);

    scope->kind = PROFILE_COMMAND;
    /* Not its arguments, which may be secret: reports get passed around. */
    text_copy(scope->title, sizeof(scope->title), settings->command[0]);
    /* So that its orphans remain our descendants. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (settings->divert_output)
        dup2(STDERR_FILENO, STDOUT_FILENO);

    int result = child_hold(&scope->child, settings->command, error);

    dup2(output, STDOUT_FILENO);
    return result;
}

int sample_scope_open(struct sample_scope *scope, const struct scope_settings *settings,
                      struct error *error)
{
    *scope = (struct sample_scope){.pid_fd = -1, .cgroup_fd = -1};
    if (!!settings->pid + !!settings->cgroup + !!settings->command > 1)
        return error_set(error, EINVAL, "choose one of -p, --cgroup and a command");
    if (settings->pid)
        return open_process(scope, settings->pid, error);
    if (settings->cgroup)
        return open_cgroup(scope, settings->cgroup, error);
    if (settings->command)
        return hold_command(scope, settings, error);
    text_copy(scope->title, sizeof(scope->title), "the machine");
    return 0;
}

void sample_scope_close(struct sample_scope *scope)
{
    closep(&scope->pid_fd);
    closep(&scope->cgroup_fd);
    child_destroy(&scope->child);
}

int sample_scope_end_fd(const struct sample_scope *scope)
{
    return scope->kind == PROFILE_COMMAND ? scope->child.ended_fd : scope->pid_fd;
}

static void read_cgroup(int parent, const char *name, struct processes *processes)
{
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    CLEANUP(closedirp) DIR *children = fdopendir(fd);
    CLEANUP(fclosep) FILE *members = fdopen(openat(fd, "cgroup.procs", O_RDONLY | O_CLOEXEC), "r");

    for (pid_t pid; members && fscanf(members, "%d", &pid) == 1;)
        processes_read(processes, pid);
    for (struct dirent *entry; children && (entry = readdir(children));)
        if (entry->d_type == DT_DIR && !text_is_one_of(entry->d_name, ".|.."))
            read_cgroup(fd, entry->d_name, processes);
}

static void read_machine(struct processes *processes)
{
    CLEANUP(closedirp) DIR *proc = opendir("/proc");

    for (struct dirent *entry; proc && (entry = readdir(proc));)
        if (text_consists_of(entry->d_name, TEXT_DIGITS))
            processes_read(processes, (pid_t)strtol(entry->d_name, nullptr, 10));
}

void sample_scope_read(const struct sample_scope *scope, struct processes *processes)
{
    if (scope->kind == PROFILE_PROCESS)
        processes_read(processes, scope->pid);
    else if (scope->kind == PROFILE_CGROUP)
        read_cgroup(scope->cgroup_fd, ".", processes);
    else if (scope->kind == PROFILE_MACHINE)
        read_machine(processes);
}

void sample_scope_tend(const struct sample_scope *scope)
{
    if (scope->kind == PROFILE_COMMAND)
        child_reap_orphans(scope->child.pid);
}
