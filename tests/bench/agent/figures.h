/* Repeated measurements, and how they are printed. */
#pragma once

#include <stddef.h>

struct figures {
    double values[4096];
    size_t count;
};

struct figures *figures_new(void);
void figures_add(struct figures *figures, double value);
double figures_median(struct figures *figures);

/* Prints the median and the quartiles, and returns the median. */
double figures_print(struct figures *figures, const char *unit, const char *label);

/* `most` is the target, or 0 for none. */
void print_ratio(const char *label, double ours, double baseline, double most);
