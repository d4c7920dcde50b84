/* What JSON and CSV share. */
#pragma once

#include <stdio.h>

#include "top/frame.h"
#include "top/subject.h"

/* A count is exact if it is a whole number. */
void print_count(FILE *out, const struct frame *frame, const struct tally *tally, size_t column);
double print_wall_time(const struct frame *frame);

struct scope_labels {
    const char *id, *name; /* `id` may be NULL */
};

extern const struct scope_labels scope_labels[TOP_SCOPE_COUNT];
