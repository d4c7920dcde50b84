#include "control/socket.h"

#include <grp.h>
#include <libgen.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "control/address.h"

constexpr int BACKLOG = 64;

int control_socket_check(const char *path, struct error *error)
{
    struct sockaddr_un address;
    struct ucred peer = {};
    struct stat status;
    int result = control_address(&address, path, error);

    if (result < 0 || lstat(path, &status) < 0)
        return result;
    if (!S_ISSOCK(status.st_mode))
        return error_set(error, ENOTSOCK, "%s exists and is no socket; choose another --socket",
                         path);

    CLEANUP(closep) int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0 && errno != EAGAIN)
        return 0;
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)});
    return error_set(error, EADDRINUSE,
                     "another pmu-agent (pid %d) is using %s; stop it, or choose another --socket",
                     peer.pid, path);
}

/* Made with its final mode, so that nobody can connect in between. */
static int bind_private(int fd, const struct sockaddr_un *address, bool for_group)
{
    mode_t mask = umask(for_group ? 0117 : 0177);
    int result = bind(fd, (const struct sockaddr *)address, sizeof(*address));

    umask(mask);
    return result;
}

int control_socket_open(const char *path, const char *group, struct error *error)
{
    const struct group *readers = group ? getgrnam(group) : nullptr;
    struct sockaddr_un address, directory;
    int result = control_socket_check(path, error);

    if (result < 0 || (result = control_address(&address, path, error)) < 0)
        return result;
    if (group && !readers)
        return error_set(error, EINVAL, "--socket-group: '%s' is not a group here", group);

    const char *parent;

    directory = address;
    if (mkdir(parent = dirname(directory.sun_path), 0755) == 0)
        chmod(parent, 0755);
    unlink(path);

    CLEANUP(closep) int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (fd < 0 || bind_private(fd, &address, readers) < 0 ||
        (readers && lchown(path, (uid_t)-1, readers->gr_gid) < 0) || listen(fd, BACKLOG) < 0)
        return error_set(error, errno,
                         "cannot make the socket %s: %m; choose another --socket, or none", path);
    return take_fd(&fd);
}
