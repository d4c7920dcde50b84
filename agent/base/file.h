#pragma once

#include <stddef.h>

/* Reads a small file, such as one in sysfs, without its trailing white space. The path is a
 * printf format. Returns 0 or a negative errno, -EFBIG if `text` is too small. */
int file_read(char *text, size_t size, const char *path_format, ...)
    __attribute__((format(printf, 3, 4)));
