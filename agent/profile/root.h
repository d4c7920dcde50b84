/* Opening files as another process sees them. That process may control every name on the way. */
#pragma once

#include <sys/types.h>

/* The root directory of a process, or with 0 our own. Negative if the process has gone. */
int root_open(pid_t pid);

/* An O_PATH descriptor, or a negative number. No link leads out of `root`. */
int root_find(int root, const char *path_format, ...) __attribute__((format(printf, 2, 3)));

/* Opens what an O_PATH descriptor names, if it is a regular file. Closes `found`. */
int root_read(int found);
