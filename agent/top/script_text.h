/* What JSON and CSV share. */
#pragma once

#include "top/frame.h"
#include "top/subject.h"

struct digits {
    char text[32];
};

/* A count is exact if it is a whole number. */
struct digits count_digits(const struct frame *frame, const struct tally *tally, size_t column);

struct scope_labels {
    const char *id, *name; /* `id` may be NULL */
};

extern const struct scope_labels scope_labels[TOP_SCOPE_COUNT];
