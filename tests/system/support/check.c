#include "check.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sandbox.h"

void check_failed(const char *file, int line, const char *message_format, ...)
{
    va_list arguments;

    va_start(arguments, message_format);
    vfprintf(stderr, message_format, arguments);
    va_end(arguments);
    fputc('\n', stderr);

    if (sandbox_is_owner())
        _fail(file, line);
    fprintf(stderr, "%s:%d: failed in a child of the suite\n", file, line);
    _exit(EXIT_FAILURE);
}

void check_range_at(const char *file, int line, const char *what, double value, double least,
                    double most)
{
    if (!(value >= least && value <= most))
        check_failed(file, line, "%s is %.12g, outside %.12g to %.12g", what, value, least, most);
}

void check_close_at(const char *file, int line, const char *what, double value, double expected,
                    double percent)
{
    double margin = fabs(expected) * percent / 100;

    if (percent > 0)
        printf("             %s: %.10g, expected %.10g (%+.4f%%)\n", what, value, expected,
               (value - expected) / expected * 100);
    check_range_at(file, line, what, value, expected - margin, expected + margin);
}

void check_contains_at(const char *file, int line, const char *text, const char *part)
{
    if (!strcasestr(text, part))
        check_failed(file, line, "no \"%s\" in:\n%s", part, text);
}

double now_seconds(void)
{
    return (double)clock_now_ns() / 1e9;
}

void sleep_ms(unsigned milliseconds)
{
    struct timespec time = clock_timespec(milliseconds * NS_PER_MS);

    check_call(nanosleep(&time, nullptr));
}
