#include "base/cgroup_mount.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <mntent.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/cleanup.h"
#include "base/memory.h"

struct cgroup_mount cgroup_mount_open(void)
{
    CLEANUP(fclosep) FILE *mounts = fopen("/proc/self/mounts", "re");
    bool saw_a_part = false;

    for (struct mntent *mount; mounts && (mount = getmntent(mounts));) {
        if (strcmp(mount->mnt_type, "cgroup2") != 0)
            continue;

        CLEANUP(closep) int fd = open(mount->mnt_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        struct statfs filesystem;
        struct stat directory;

        if (fstatfs(fd, &filesystem) < 0 || filesystem.f_type != CGROUP2_SUPER_MAGIC ||
            fstat(fd, &directory) < 0)
            continue;
        if (directory.st_ino == CGROUP_ROOT_ID)
            return (struct cgroup_mount){take_fd(&fd), .path = memory_copy_string(mount->mnt_dir)};
        saw_a_part = true;
    }
    return (struct cgroup_mount){-1, .saw_a_part = saw_a_part};
}

void cgroup_mount_close(struct cgroup_mount *mount)
{
    closep(&mount->fd);
    free(TAKE_PTR(mount->path));
}

bool cgroup_is_missing(const char *path)
{
    CLEANUP(cgroup_mount_close) struct cgroup_mount mount = cgroup_mount_open();
    struct stat directory;

    /* A name that had to be cleaned is not the one on disk. */
    if (mount.fd < 0 || strstr(path, "\uFFFD"))
        return false;
    if (fstatat(mount.fd, path + strspn(path, "/"), &directory, AT_EMPTY_PATH) < 0)
        return errno == ENOENT || errno == ENOTDIR;
    return !S_ISDIR(directory.st_mode);
}
