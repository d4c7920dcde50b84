/* A page as one scraper gets it: in its format, with the starts of the series that are new to it.
 *
 * OpenMetrics allows two points for a series, so there a new one has its start and its value.
 * Version 0.0.4 allows one, so there it has its start, and its value comes with the next scrape. */
#pragma once

#include <stdio.h>

#include "export/page_format.h"

struct edition {
    bool open_metrics;
    uint64_t new_after_ns;   /* series that appeared on later pages are new to the scraper */
    uint64_t start_ns;       /* the time of their starts */
    uint64_t now_ns;         /* and of their values */
    uint64_t wall_offset_ns; /* from the monotonic clock to the time of day */
};

/* For a client that gets no starts. */
constexpr uint64_t NOTHING_IS_NEW = UINT64_MAX;

bool edition_has_starts(const struct edition *edition, const char *page,
                        const struct page_layout *layout);
void edition_write(FILE *out, const struct edition *edition, const char *page,
                   const struct page_layout *layout);
