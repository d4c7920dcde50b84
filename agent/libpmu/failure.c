#include "libpmu/failure.h"

#include <stdarg.h>
#include <stdio.h>

#include "pmu/pmu.h"

/* Under 512 bytes in all, a library's thread-local data is reached the fast way even after dlopen,
 * which saves each direct read 20 instructions. */
static thread_local char latest[448];

void failure_format(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(latest, sizeof(latest), format, arguments);
    va_end(arguments);
}

const char *pmu_last_error(void)
{
    return latest;
}
