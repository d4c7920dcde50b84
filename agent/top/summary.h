/* The lines above a table: the machine, its figures, and what to beware of. */
#pragma once

#include "top/line.h"
#include "top/table.h"

constexpr int SUMMARY_LINES = 10;

/* Phrases, wrapped to a width. */
struct summary {
    struct line lines[SUMMARY_LINES + 1]; /* the last takes what does not fit, and is not shown */
    int count, width;
    int first_warning; /* `count` if there is none */
};

void summary_begin(struct summary *summary, int width);
/* Starts a line. */
void summary_break(struct summary *summary);
/* Follows a comma, or starts a line if there is no room. */
void summary_add(struct summary *summary, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* `agent` is the path of its socket, or NULL if we count. */
void summary_add_all(struct summary *summary, const struct frame *frame, const char *agent,
                     const struct choice *choice);

/* Some parts of that. */
void summary_add_machine(struct summary *summary, const struct frame *frame, const char *agent);
void summary_add_uncore(struct summary *summary, const struct frame *frame, bool totals);
void summary_add_warnings(struct summary *summary, const struct frame *frame);
