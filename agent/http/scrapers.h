/* Which page each scraper last had.
 *
 * A scraper is known by its connection, since two may share an address and all their headers. A new
 * connection carries on from the latest closed one that looked the same. Behind a proxy connections
 * mean nothing, so there a name or a forwarded address stands in for them. */
#pragma once

#include <microhttpd.h>
#include <stdint.h>

struct visit {
    uint64_t page_ns; /* when its page was written */
    uint64_t asked_ns;
};

struct scraper {
    struct visit last;    /* zero before its first */
    struct visit current; /* becomes `last` if the response gets through */
    const struct MHD_Connection *connection;
    struct scraper *prev, *next;
    char identity[];
};

struct scrapers {
    struct scraper *list; /* the latest to ask first */
    uint32_t count;
};

struct scraper *scrapers_find(struct scrapers *scrapers, struct MHD_Connection *connection);
void scrapers_end_request(struct scrapers *scrapers, const struct MHD_Connection *connection,
                          bool delivered);
void scrapers_end_connection(struct scrapers *scrapers, const struct MHD_Connection *connection);
void scrapers_destroy(struct scrapers *scrapers);
