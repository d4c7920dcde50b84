/* Frames as a table, JSON or CSV. */
#pragma once

#include "top/settings.h"
#include "top/table.h"

struct printer {
    const struct top_settings *settings;
    const char *agent; /* the path of its socket; NULL if we count */
    FILE *out;
    int exit_status;     /* of the COMMAND */
    bool left_running;   /* some of its descendants */
    uint64_t printed;    /* frames */
    struct frame header; /* the first frame, whose columns the CSV header names */
    struct table table;
    struct fields fields;
    const struct field *sort;
};

/* Opens the output, so that a bad path shows before anything is measured. */
int printer_open(struct printer *printer, const struct top_settings *settings, struct error *error);
void printer_close(struct printer *printer);

/* Prints the ledger's shown frame. */
int printer_print(struct printer *printer, const struct ledger *ledger, struct error *error);

/* The formats. `rows` is how many to print. */
void print_table(const struct printer *printer);
void print_json(const struct printer *printer, size_t rows);
void print_csv(struct printer *printer, size_t rows);
