#include "profile/selection.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/prctl.h>
#include <sys/vfs.h>

#include "base/cgroup_mount.h"
#include "base/cleanup.h"
#include "base/signals.h"
#include "base/text.h"

DEFINE_CLEANUP(DIR *, closedir)

static int open_process(struct selection *selection, pid_t pid, struct error *error)
{
    selection->kind = PROFILE_PROCESS;
    selection->pid = pid;
    snprintf(selection->title, sizeof(selection->title), "process %d", pid);
    if ((selection->pid_fd = process_fd_open(selection->pid)) >= 0)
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
static int open_cgroup(struct selection *selection, const char *path, struct error *error)
{
    selection->kind = PROFILE_CGROUP;
    snprintf(selection->title, sizeof(selection->title), "cgroup %s", path);
    if ((selection->cgroup_fd = open_if_cgroup(AT_FDCWD, path)) < 0 && path[0]) {
        CLEANUP(cgroup_mount_close) struct cgroup_mount mount = cgroup_mount_open();
        const char *relative = path + strspn(path, "/");

        selection->cgroup_fd = open_if_cgroup(mount.fd, relative[0] ? relative : ".");
    }
    if (selection->cgroup_fd < 0)
        return error_set(error, ENOENT,
                         "there is no cgroup v2 '%s'; pmu-top --by cgroup lists the busy ones",
                         path);
    return 0;
}

static int hold_command(struct selection *selection, const struct selection_settings *settings,
                        struct error *error)
{
    CLEANUP(closep) int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);

    selection->kind = PROFILE_COMMAND;
    /* Not its arguments, which may be secret: reports get passed around. */
    text_copy(selection->title, sizeof(selection->title), settings->command[0]);
    /* So that its orphans remain our descendants. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (settings->divert_output)
        dup2(STDERR_FILENO, STDOUT_FILENO);

    int result = child_hold(&selection->child, settings->command, error);

    dup2(output, STDOUT_FILENO);
    return result;
}

int selection_open(struct selection *selection, const struct selection_settings *settings,
                   struct error *error)
{
    *selection = (struct selection){.pid_fd = -1, .cgroup_fd = -1};
    if (!!settings->pid + !!settings->cgroup + !!settings->command > 1)
        return error_set(error, EINVAL, "choose one of -p, --cgroup and a command");
    if (settings->pid)
        return open_process(selection, settings->pid, error);
    if (settings->cgroup)
        return open_cgroup(selection, settings->cgroup, error);
    if (settings->command)
        return hold_command(selection, settings, error);
    text_copy(selection->title, sizeof(selection->title), "the machine");
    return 0;
}

void selection_close(struct selection *selection)
{
    closep(&selection->pid_fd);
    closep(&selection->cgroup_fd);
    child_destroy(&selection->child);
}

static void read_cgroup(int parent, const char *name, struct address_spaces *spaces)
{
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    CLEANUP(closedirp) DIR *children = fdopendir(fd);
    CLEANUP(fclosep) FILE *members = fdopen(openat(fd, "cgroup.procs", O_RDONLY | O_CLOEXEC), "r");

    for (pid_t pid; members && fscanf(members, "%d", &pid) == 1;)
        address_spaces_read(spaces, pid);
    for (struct dirent *entry; children && (entry = readdir(children));)
        if (entry->d_type == DT_DIR && !text_is_one_of(entry->d_name, ".|.."))
            read_cgroup(fd, entry->d_name, spaces);
}

static void read_machine(struct address_spaces *spaces)
{
    CLEANUP(closedirp) DIR *proc = opendir("/proc");

    for (struct dirent *entry; proc && (entry = readdir(proc));)
        if (text_consists_of(entry->d_name, TEXT_DIGITS))
            address_spaces_read(spaces, (pid_t)strtol(entry->d_name, nullptr, 10));
}

void selection_read(const struct selection *selection, struct address_spaces *spaces)
{
    if (selection->kind == PROFILE_PROCESS)
        address_spaces_read(spaces, selection->pid);
    else if (selection->kind == PROFILE_CGROUP)
        read_cgroup(selection->cgroup_fd, ".", spaces);
    else if (selection->kind == PROFILE_MACHINE)
        read_machine(spaces);
}
