/* The HTTP process's end of the channel: the collector's pages, as responses. */
#pragma once

#include "http/edition.h"
#include "http/scrapers.h"

struct page_client {
    int channel;
    bool reply_owed; /* the collector did not answer the last request in time */
    struct libdeflate_compressor *compressor;
    uint64_t started_ns;
    int fd; /* of the latest page, or -1 */
    struct page_layout layout;
    const char *page;                  /* mapped, once needed */
    struct MHD_Response *shared[2][2]; /* by OpenMetrics and by gzip, once asked for */
    struct MHD_Response *private;      /* the last that was made for one scraper */
};

struct page_request {
    bool open_metrics, gzip;
    struct scraper *scraper; /* NULL for a client that keeps no series */
};

struct page_answer {
    struct MHD_Response *response; /* the client's, until its next call; NULL if there is no page */
    size_t private_bytes;          /* what it holds beside the page that all share */
};

void page_client_init(struct page_client *client, int channel);
void page_client_destroy(struct page_client *client);

bool page_client_ping(struct page_client *client);
struct page_answer page_client_fetch(struct page_client *client,
                                     const struct page_request *request);
