/* One-line messages on stderr, after the program's name. */
#pragma once

extern bool log_verbose;

void log_message(const char *format, ...) __attribute__((format(printf, 1, 2)));
