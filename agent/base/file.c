#include "base/file.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>

#include "base/cleanup.h"

int file_read(char *text, size_t size, const char *path_format, ...)
{
    char path[PATH_MAX];
    va_list arguments;

    text[0] = '\0';
    va_start(arguments, path_format);
    int path_length = vsnprintf(path, sizeof(path), path_format, arguments);
    va_end(arguments);
    if (path_length >= PATH_MAX)
        return -ENAMETOOLONG;

    CLEANUP(fclosep) FILE *file = fopen(path, "re");
    if (!file)
        return -errno;

    size_t length = fread(text, 1, size - 1, file);

    text[length] = '\0';
    if (ferror(file))
        return -errno;
    if (fgetc(file) != EOF)
        return -EFBIG;
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return 0;
}
