#include "top/units.h"

#include <math.h>
#include <stdio.h>

static struct figure fixed(double value, int decimals, const char *unit)
{
    struct figure figure;

    snprintf(figure.text, sizeof(figure.text), "%.*f%s", decimals, value, unit);
    return figure;
}

static struct figure three_digits(double value, const char *unit)
{
    return fixed(value, (value < 99.95) + (value < 9.995), unit);
}

struct figure figure_count(double value)
{
    const char *prefix = "kMGTPE";

    if (value > 0 && value < 0.05)
        return (struct figure){"<0.1"};
    if (value < 999.5)
        return fixed(value, value < 0.95 && value != 0, "");
    while ((value /= 1000) >= 999.5 && prefix[1])
        prefix++;
    return three_digits(value, (const char[]){*prefix, '\0'});
}

struct figure figure_time(double seconds)
{
    if (seconds == 0)
        return (struct figure){"0"};
    if (seconds < 999.5e-9)
        return fixed(ceil(seconds * 1e9 - 0.001), 0, "ns");
    if (seconds < 999.5e-6)
        return three_digits(seconds * 1e6, "us");
    if (seconds < 999.5e-3)
        return three_digits(seconds * 1e3, "ms");
    return seconds < 99999.5 ? three_digits(seconds, "s") : three_digits(seconds / 3600, "h");
}

struct figure figure_ratio(double value)
{
    if (value > 0 && value < 0.005)
        return (struct figure){"<.01"};
    return value < 999.5 ? three_digits(value, "") : figure_count(value);
}

struct figure figure_percent(double share)
{
    if (share > 0 && share < 0.0005)
        return (struct figure){"<0.1"};
    return share < 999.995 ? fixed(100 * share, share < 9.9995, "") : figure_count(100 * share);
}
