/* A scrape's text, in a sealed memory file that any number of requests can share. */
#pragma once

#include "export/page_format.h"
#include "export/totals.h"

struct page {
    int fd; /* -1 if the last rendering failed */
    struct page_layout layout;
};

/* Publishes the totals and replaces the page. Logs a failure. */
int page_render(struct page *page, struct totals *totals, uint64_t agent_cpu_ns);
