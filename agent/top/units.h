/* Numbers for people: about three digits, and never 0 for something. */
#pragma once

struct figure {
    char text[24];
};

struct figure figure_count(double value);   /* 0, 0.5, 812, 1.07k */
struct figure figure_time(double seconds);  /* 812us, 1.07s, 4321s */
struct figure figure_ratio(double value);   /* 0.07, 81.2, 812 */
struct figure figure_percent(double share); /* 0.0, 81.2, 1600 */
