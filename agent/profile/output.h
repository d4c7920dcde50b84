/* Where the report goes, and in which format. */
#pragma once

#include "profile/report.h"

struct output_settings {
    const char *path, *format;
    uint64_t row_limit;
    bool by_pid;
};

struct output {
    const struct output_format *format;
    const char *path; /* NULL for stdout */
    FILE *file;
    bool created; /* by us, and still empty */
};

/* Fails now if writing would, but leaves an existing file as it is. -EINVAL means bad usage. */
int output_open(struct output *output, const struct output_settings *settings,
                const struct sampling_settings *sampling, struct error *error);
void output_close(struct output *output);

/* Whether anything else on stdout would spoil the report. */
bool output_needs_stdout(const struct output *output);

int output_write(struct output *output, const struct profile_report *report, struct error *error);
