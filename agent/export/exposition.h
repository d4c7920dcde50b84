/* The pieces of Prometheus's text format, version 0.0.4. */
#pragma once

#include <stdio.h>

#include "export/page_format.h"
#include "snapshot/snapshot.h"

/* A page that is being written. The caller frees the starts. */
struct exposition {
    FILE *out;
    uint64_t written_ns, previous_page_ns;
    uint64_t samples;
    VECTOR(struct series_start) starts;
};

struct family {
    struct exposition *page;
    char name[EVENT_NAME_SIZE + 32];
    size_t name_length;
};

/* Writes the HELP and TYPE lines. The name is a printf format; if it ends in _total, the family is
 * a counter. */
struct family family_begin(struct exposition *page, const char *help, const char *name_format, ...)
    __attribute__((format(printf, 3, 4)));

/* `labels` is as labels_format makes it, or empty. The value is count * scale. */
void family_write(const struct family *family, const char *labels, total_t count, double scale);
void family_write_real(const struct family *family, const char *labels, double value);
/* Also lists the series' start, if it has appeared lately. For `born_ns`, see series_start. */
void family_write_tracked(const struct family *family, const char *labels,
                          struct tracked_total *total, double scale, uint64_t born_ns);

/* A space, and count * scale. */
void value_write(FILE *out, total_t count, double scale);

/* Takes names and values in turn, then NULL. The caller frees the result. */
char *labels_format(const char *name, ...) __attribute__((sentinel));
/* A copy of `labels`, which has some, with one more. */
char *labels_add(const char *labels, const char *name, const char *value);

struct number_text {
    char text[16];
};

/* For label values. */
struct number_text number_text(uint32_t number);
