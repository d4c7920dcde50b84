#include "base/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

bool log_verbose;

void log_message(const char *format, ...)
{
    char line[2048];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line, sizeof(line), format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, line);
}
