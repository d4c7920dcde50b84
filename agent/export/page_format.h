/* What the collector hands to the HTTP process: a page of Prometheus text, and after it a list of
 * the counter series that have appeared lately.
 *
 * rate() ignores a series' first value, which is all there is of a brief job. So a scraper gets
 * each series that is new to it with the point that it rose from. */
#pragma once

#include "base/clock.h"
#include "export/total.h"

/* Every scraper that comes this often gets whole sums: a minute, and its jitter. */
constexpr uint64_t SLOWEST_SCRAPE_NS = 65 * NS_PER_SECOND;

/* A scraper that has been away for longer is a new one. */
constexpr uint64_t STARTS_KEPT_NS = 600 * NS_PER_SECOND;

struct series_start {
    total_t count;
    double scale;
    uint64_t first_page_ns;
    uint64_t born_ns; /* if not 0, its first value holds what it counted since then */
    uint64_t sample;  /* how many lines of samples come before its own */
};

struct page_layout {
    uint64_t written_ns; /* changes when the page does; 0 if there is none */
    uint64_t text_size;
    uint64_t starts_offset, start_count;
};
