/* Assertions that say what went wrong. In a child of the suite, a failure ends the child. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/clock.h"

[[noreturn]] void check_failed(const char *file, int line, const char *message_format, ...)
    __attribute__((format(printf, 3, 4)));

#define check(condition, ...)                                                                      \
    ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, __VA_ARGS__))

/* For calls that return a negative number and set errno. Yields the result. */
#define check_call(call)                                                                           \
    ({                                                                                             \
        auto call_result = (call);                                                                 \
        check(call_result >= 0, "%s: %m", #call);                                                  \
        call_result;                                                                               \
    })

void check_range_at(const char *file, int line, const char *what, double value, double least,
                    double most);
void check_close_at(const char *file, int line, const char *what, double value, double expected,
                    double percent);
void check_contains_at(const char *file, int line, const char *text, const char *part);

#define check_range(value, least, most)                                                            \
    check_range_at(__FILE__, __LINE__, #value, (double)(value), least, most)
#define check_equal(value, expected)                                                               \
    check_close_at(__FILE__, __LINE__, #value, (double)(value), expected, 0)
#define check_contains(text, part) check_contains_at(__FILE__, __LINE__, text, part)

/* Also prints the figures, so that each run records how close it came. */
#define check_close(value, expected, percent)                                                      \
    check_close_at(__FILE__, __LINE__, #value, value, expected, percent)

double now_seconds(void);
void sleep_ms(unsigned milliseconds);

/* Polls. The arguments after the condition are the message if 30 seconds pass. */
#define wait_until(condition, ...)                                                                 \
    for (uint64_t deadline = clock_now_ns() + 30 * NS_PER_SECOND; !(condition); sleep_ms(5))       \
    check(clock_now_ns() < deadline, __VA_ARGS__)
