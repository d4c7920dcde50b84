/* The HTTP process's end of the channel: the collector's pages, as responses to share. */
#pragma once

#include <microhttpd.h>

struct page_client {
    int channel;
    bool reply_owed; /* the collector did not answer the last request in time */
    struct libdeflate_compressor *compressor;
    uint64_t page_number;
    struct MHD_Response *plain, *compressed; /* of that page, once asked for */
};

void page_client_init(struct page_client *client, int channel);
void page_client_destroy(struct page_client *client);

bool page_client_ping(struct page_client *client);
/* The response stays the client's. NULL if the collector gives no page. */
struct MHD_Response *page_client_fetch(struct page_client *client, bool gzip);
