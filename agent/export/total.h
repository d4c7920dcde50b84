/* The value of one counter series, and what the pages have shown of it. */
#pragma once

#include <stdint.h>

/* Wide enough for any machine's cycles over any uptime. */
typedef unsigned __int128 total_t __attribute__((aligned(8)));

/* For a series that comes and goes. The times are those at which pages were written. */
struct tracked_total {
    total_t value;
    total_t shown;     /* on the last page that had it */
    total_t start;     /* what it has risen from since it last appeared */
    uint64_t first_ns; /* it has been on every page since this one */
    uint64_t last_ns;
};
