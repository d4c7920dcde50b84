#include "base/streams.h"

#include <fcntl.h>
#include <unistd.h>

void streams_reserve(void)
{
    /* open takes the lowest free descriptor, and O_PATH allows neither read nor write. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/", O_PATH | O_CLOEXEC);
}
