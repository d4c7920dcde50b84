/* The text behind pmu_last_error. */
#pragma once

#include "base/error.h"

/* Sets the calling thread's text. */
void failure_format(const char *format, ...) __attribute__((format(printf, 1, 2), cold));

/* As error_set. */
#define failure(code, ...)                                                                         \
    ({                                                                                             \
        int failure_code = (code);                                                                 \
        failure_format(__VA_ARGS__);                                                               \
        failure_code > 0 ? -failure_code : -1;                                                     \
    })
#define failure_null(argument) failure(EINVAL, "the argument `%s` is NULL", #argument)

/* Returns `result`, and keeps `error` if that is negative. */
static inline int failure_keep(int result, const struct error *error)
{
    if (result < 0)
        failure_format("%s", error->text);
    return result;
}
