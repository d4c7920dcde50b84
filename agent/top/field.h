/* The columns that a table can show and be sorted by. */
#pragma once

#include "top/frame.h"
#include "top/subject.h"
#include "top/units.h"

constexpr int FIELD_LIMIT = 4 + COLUMN_LIMIT + RATIO_LIMIT;

enum field_kind {
    FIELD_ID,
    FIELD_TID,
    FIELD_NAME,
    /* The rest come from a tally. */
    FIELD_PROCESSES,
    FIELD_COUNT,
    FIELD_RATIO,
};

struct field {
    enum field_kind kind;
    size_t index;     /* of the frame's column or ratio */
    bool total;       /* over the frame, not per second */
    const char *name; /* as in JSON */
    char heading[EVENT_NAME_SIZE + 8];
};

struct fields {
    struct field items[FIELD_LIMIT]; /* labels first, then the most telling */
    size_t count;
    size_t first_figure;
};

/* Borrows from the frame. Leaves out what was not counted. */
void fields_make(struct fields *fields, const struct frame *frame, enum top_scope scope,
                 bool totals);

/* By name, heading or event, in any case and punctuation. NULL if there is none. */
const struct field *fields_find(const struct fields *fields, const struct frame *frame,
                                const char *text);
/* The same, but falls back on the scope's usual order. `text` may be NULL. */
const struct field *fields_find_sort(const struct fields *fields, const struct frame *frame,
                                     enum top_scope scope, const char *text);

/* NAN if there is none. */
double field_value(const struct field *field, const struct frame *frame, const struct tally *tally);
bool field_is_estimate(const struct field *field, const struct frame *frame,
                       const struct tally *tally);
/* With "~" before an estimate, and "-" for no value. */
struct figure field_figure(const struct field *field, const struct frame *frame,
                           const struct tally *tally);
