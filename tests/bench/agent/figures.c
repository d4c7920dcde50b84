#include "figures.h"

#include "../../system/support/test.h"

struct figures *figures_new(void)
{
    return sandbox_alloc(sizeof(struct figures));
}

void figures_add(struct figures *figures, double value)
{
    check(figures->count < ARRAY_SIZE(figures->values), "too many figures");
    figures->values[figures->count++] = value;
}

static int compare(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;

    return (a > b) - (a < b);
}

static double quartile(struct figures *figures, size_t which)
{
    qsort(figures->values, figures->count, sizeof(double), compare);
    return figures->values[(figures->count - 1) * which / 4];
}

double figures_median(struct figures *figures)
{
    return quartile(figures, 2);
}

double figures_print(struct figures *figures, const char *unit, const char *label)
{
    printf("  %-52s %9.4g %-4s (quartiles %.4g to %.4g, %zu rounds)\n", label, quartile(figures, 2),
           unit, quartile(figures, 1), quartile(figures, 3), figures->count);
    return figures_median(figures);
}

void print_ratio(const char *label, double ours, double baseline, double most)
{
    double ratio = ours / baseline;

    printf("  => %-49s %9.4g x%s\n", label, ratio,
           most ? format("    (target %g: %s)", most, ratio <= most ? "met" : "MISSED") : "");
}
