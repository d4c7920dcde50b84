/* Opening files as another process sees them. That process may control every name on the way. */
#pragma once

#include <sys/types.h>

/* The root directory of a process, or with 0 our own. Negative if the process has gone. */
int root_open(pid_t pid);

/* An O_PATH descriptor, or a negative number. No link leads out of `root`. */
int root_find(int root, const char *path_format, ...) __attribute__((format(printf, 2, 3)));

/* The same for a name in `directory`, unless it is a symbolic link. */
int root_find_entry(int directory, const char *name);

/* Opens what an O_PATH descriptor names, if it is a regular file and none of the kernel's own.
 * Closes `found`. */
int root_read(int found);
