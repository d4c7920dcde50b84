/* Fits a table's columns to a width, and turns its rows into lines. */
#pragma once

#include <limits.h>

#include "top/line.h"
#include "top/table.h"

#define ANY_WIDTH INT_MAX

/* In cells. */
constexpr int MARK_WIDTH = 2;
constexpr int USER_WIDTH = 8;
constexpr int INDENT = 2;
constexpr int GAP = 2;

struct placed_field {
    const struct field *field;
    int x, width;
};

struct layout {
    const struct table *table;
    struct placed_field placed[FIELD_LIMIT];
    size_t count;
    int labels_width;
    size_t left_out; /* on the right, for want of room */
    /* What fills the room that is left. A width of 0 means that there is none. */
    int bar_x, bar_width;
    int user_x, cgroup_x, cgroup_width;
};

struct layout_request {
    int width;
    size_t rows;              /* names are measured in this many, from the first */
    size_t skipped;           /* figures scrolled off to the left */
    const struct field *kept; /* never left out; may be NULL */
};

/* Borrows the table, which is sorted, and the fields. */
void layout_make(struct layout *layout, const struct table *table, const struct fields *fields,
                 const struct layout_request *request);

void layout_headings(const struct layout *layout, struct line *line);
void layout_row(const struct layout *layout, const struct row *row, struct line *line);
/* A line of figures that belongs to no one row. */
void layout_sum(const struct layout *layout, const char *label, const struct tally *tally,
                struct line *line);

/* In a tree, the last part of the path. */
const char *layout_name(const struct row *row);
/* The name if there is one, or else the number. Valid until the next call. */
const char *layout_user_name(uint32_t uid);
