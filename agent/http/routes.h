/* What each HTTP request is answered with. */
#pragma once

#include "http/connections.h"
#include "http/page_client.h"
#include "http/secrets.h"

struct site {
    const struct secrets *secrets;
    struct page_client pages;
    struct scrapers scrapers;
    struct connections connections;
};

/* For a request whose head has been read. Queues a refusal if it is of a kind that we do not take.
 */
void routes_screen(struct MHD_Connection *connection, const char *method);

enum MHD_Result routes_answer(struct site *site, struct MHD_Connection *connection,
                              const char *method, const char *path);

struct connection *connection_of(struct MHD_Connection *connection);
