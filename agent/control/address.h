#pragma once

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/error.h"

static inline int control_address(struct sockaddr_un *address, const char *path,
                                  struct error *error)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    if (!path[0] || !memccpy(address->sun_path, path, '\0', sizeof(address->sun_path)))
        return error_set(error, ENAMETOOLONG, "a socket's path must have 1 to %zu bytes: '%s'",
                         sizeof(address->sun_path) - 1, path);
    return 0;
}
