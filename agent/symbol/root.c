#include "symbol/root.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>

#include "base/cleanup.h"

int root_open(pid_t pid)
{
    char path[32];

    snprintf(path, sizeof(path), "/proc/%d/root", pid);
    return open(pid ? path : "/", O_PATH | O_DIRECTORY | O_CLOEXEC);
}

int root_find(int root, const char *path_format, ...)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    char path[PATH_MAX];
    va_list arguments;

    va_start(arguments, path_format);
    int length = vsnprintf(path, sizeof(path), path_format, arguments);
    va_end(arguments);
    return length < PATH_MAX ? (int)syscall(SYS_openat2, root, path, &how, sizeof(how)) : -1;
}

int root_find_entry(int directory, const char *name)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};

    return (int)syscall(SYS_openat2, directory, name, &how, sizeof(how));
}

/* Reading one can take data from its real reader, as with /proc/kmsg and trace_pipe. */
static bool is_kernel_file(int fd)
{
    struct statfs system;

    return fstatfs(fd, &system) == 0 &&
           (system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC ||
            system.f_type == TRACEFS_MAGIC || system.f_type == DEBUGFS_MAGIC);
}

/* Merely opening a device or a pipe can have effects, and a lease can hold up an open. */
int root_read(int found)
{
    CLEANUP(closep) int fd = found;
    struct stat status;
    char path[32];

    if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) || is_kernel_file(fd))
        return -1;
    snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    return open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}
