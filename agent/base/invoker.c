#include "base/invoker.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdint.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/memory.h"

struct own_ids {
    gid_t gid, *groups; /* NULL if nothing is to be restored */
    int group_count;
};

static int read_id(const char *variable, uint32_t *id, struct error *error)
{
    const char *text = getenv(variable);
    char *end = nullptr;
    unsigned long value = text ? strtoul(text, &end, 10) : 0;

    if (end == text || *end || value >= UINT32_MAX)
        return error_set(error, EINVAL, "%s is not an id; unset SUDO_UID to run as root", variable);
    *id = (uint32_t)value;
    return 0;
}

/* With `own`, only the effective ids change. File ids would not do: /proc/sys ignores them. */
static int assume(struct own_ids *own, struct error *error)
{
    uint32_t uid = 0, gid = 0;

    if (geteuid() != 0 || !getenv("SUDO_UID"))
        return 0;
    if (read_id("SUDO_UID", &uid, error) < 0 || read_id("SUDO_GID", &gid, error) < 0)
        return -EINVAL;
    if (uid == 0)
        return 0;

    const struct passwd *user = getpwuid(uid);

    if (own) {
        own->gid = getegid();
        own->groups = memory_new(NGROUPS_MAX, sizeof(gid_t));
        own->group_count = getgroups(NGROUPS_MAX, own->groups);
    } else if (user) {
        setenv("HOME", user->pw_dir, 1);
        setenv("USER", user->pw_name, 1);
        setenv("LOGNAME", user->pw_name, 1);
    }
    if ((user ? initgroups(user->pw_name, gid) : setgroups(0, nullptr)) < 0 ||
        (own ? setegid(gid) || seteuid(uid) : setresgid(gid, gid, gid) || setresuid(uid, uid, uid)))
        return error_set(error, errno, "cannot become user %u, who called sudo: %m", uid);
    return 0;
}

/* A failure leaves fewer rights, which whatever needs them reports. */
static void restore(struct own_ids *own)
{
    if (own->groups && seteuid(0) == 0 && setegid(own->gid) == 0)
        setgroups((size_t)own->group_count, own->groups);
    free(own->groups);
}

int invoker_become(struct error *error)
{
    return assume(nullptr, error);
}

int invoker_open_output(const char *path, int flags, struct error *error)
{
    CLEANUP(restore) struct own_ids own = {};
    int result = assume(&own, error);

    if (result < 0)
        return result;

    int fd = open(path, O_WRONLY | O_CLOEXEC | flags, 0666);

    /* The terminal or pipe that sudo puts there is root's. */
    if (fd < 0 && errno == EACCES && (!strcmp(path, "/dev/stdout") || !strcmp(path, "/dev/stderr")))
        fd = fcntl(strcmp(path, "/dev/stdout") ? STDERR_FILENO : STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
    return fd >= 0 ? fd
                   : error_set(error, errno, "cannot write to %s%s: %m", path,
                               own.groups ? " as the user who called sudo" : "");
}

void invoker_unlink(const char *path)
{
    CLEANUP(restore) struct own_ids own = {};
    struct error ignored;

    if (assume(&own, &ignored) == 0)
        unlink(path);
}
