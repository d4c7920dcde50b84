/* The pieces of Prometheus's text format, version 0.0.4. */
#pragma once

#include <stdio.h>

#include "export/scope.h"

struct family {
    FILE *out;
    char name[EVENT_NAME_SIZE + 32];
    size_t name_length;
};

/* Writes the HELP and TYPE lines. The name is a printf format; if it ends in _total, the family is
 * a counter. */
struct family family_begin(FILE *out, const char *help, const char *name_format, ...)
    __attribute__((format(printf, 3, 4)));

/* `labels` is as labels_format makes it, or empty. The value is count * scale. */
void family_write(const struct family *family, const char *labels, total_t count, double scale);
void family_write_real(const struct family *family, const char *labels, double value);

/* Takes names and values in turn, then NULL. The caller frees the result. */
char *labels_format(const char *name, ...) __attribute__((sentinel));
/* A copy of `labels`, which has some, with one more. */
char *labels_add(const char *labels, const char *name, const char *value);

struct number_text {
    char text[16];
};

/* For label values. */
struct number_text number_text(uint32_t number);
