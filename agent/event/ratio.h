/* The ratios that follow from whichever counts are present. */
#pragma once

#include <stddef.h>

constexpr int RATIO_NAME_SIZE = 48;
constexpr int RATIO_LIMIT = 32;

/* factor * counts[numerator] / counts[denominator], with counts in their base units. */
struct ratio {
    char name[RATIO_NAME_SIZE];    /* in JSON: ipc, ipc_user */
    char heading[RATIO_NAME_SIZE]; /* in tables: IPC, IPC:u */
    const char *help;
    size_t numerator, denominator;
    double factor;
    bool share; /* a fraction of one, shown in tables as a percentage */
};

/* `names` are count names, the built-in ones included. Returns how many ratios were found. */
size_t ratios_find(const char *const *names, size_t count, struct ratio ratios[RATIO_LIMIT]);
