/* A failure's text, for whoever can show it. Functions return a negative errno beside it. */
#pragma once

enum exit_status {
    EXIT_RUNTIME = 1,
    EXIT_USAGE = 2,
};

struct error {
    char text[1024];
};

void error_format(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Puts "context: " before the text. */
void error_prefix(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Sets the text and yields -code. `code` is read first, so it may be errno; so may %m. */
#define error_set(error, code, ...)                                                                \
    ({                                                                                             \
        int error_code = (code);                                                                   \
        error_format(error, __VA_ARGS__);                                                          \
        error_code > 0 ? -error_code : -1;                                                         \
    })
