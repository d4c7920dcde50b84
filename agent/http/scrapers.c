#include "http/scrapers.h"

#include <netdb.h>
#include <stdio.h>

#include "base/hash.h"
#include "http/connections.h"

constexpr int SCRAPER_LIMIT = 2 * CONNECTION_LIMIT;
constexpr int IDENTITY_SIZE = 512;

/* Returns whether the identity is enough, whatever the connection. */
static bool identify(struct MHD_Connection *connection, char identity[static IDENTITY_SIZE])
{
    const char *name = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "scraper");
    const char *forwarded =
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "X-Forwarded-For");
    const char *program =
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_USER_AGENT);
    char address[NI_MAXHOST] = "";

    getnameinfo(
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr,
        sizeof(struct sockaddr_in6), address, sizeof(address), nullptr, 0, NI_NUMERICHOST);
    snprintf(identity, IDENTITY_SIZE, "%.64s\n%.128s\n%.128s\n%.128s", address, name ?: "",
             forwarded ?: "", program ?: "");
    return name || forwarded;
}

static void forget(struct scrapers *scrapers, struct scraper *scraper)
{
    DL_DELETE(scrapers->list, scraper);
    scrapers->count--;
    free(scraper);
}

/* The stalest of those with no connection. Each connection has only one, so there is such. */
static void make_room(struct scrapers *scrapers)
{
    struct scraper *stalest = scrapers->list->prev;

    while (stalest->connection)
        stalest = stalest->prev;
    forget(scrapers, stalest);
}

struct scraper *scrapers_find(struct scrapers *scrapers, struct MHD_Connection *connection)
{
    char identity[IDENTITY_SIZE];
    bool is_enough = identify(connection, identity);
    struct scraper *found = nullptr, *scraper;

    DL_FOREACH (scrapers->list, scraper) {
        bool is_here = scraper->connection == connection;

        if (is_here)
            scraper->connection = nullptr;
        if (strcmp(scraper->identity, identity) == 0 &&
            (is_here || (!found && (is_enough || !scraper->connection))))
            found = scraper;
    }
    if (found) {
        DL_DELETE(scrapers->list, found);
    } else {
        if (scrapers->count == SCRAPER_LIMIT)
            make_room(scrapers);
        found = memory_new(1, sizeof(*found) + strlen(identity) + 1);
        stpcpy(found->identity, identity);
        scrapers->count++;
    }
    found->connection = connection;
    DL_PREPEND(scrapers->list, found);
    return found;
}

static struct scraper *scraper_on(const struct scrapers *scrapers,
                                  const struct MHD_Connection *connection)
{
    struct scraper *scraper;

    DL_SEARCH_SCALAR(scrapers->list, scraper, connection, connection);
    return scraper;
}

void scrapers_end_request(struct scrapers *scrapers, const struct MHD_Connection *connection,
                          bool delivered)
{
    struct scraper *scraper = scraper_on(scrapers, connection);

    if (!scraper)
        return;
    if (delivered && scraper->current.page_ns)
        scraper->last = scraper->current;
    scraper->current = (struct visit){};
}

void scrapers_end_connection(struct scrapers *scrapers, const struct MHD_Connection *connection)
{
    struct scraper *scraper = scraper_on(scrapers, connection);

    if (scraper)
        scraper->connection = nullptr;
}

void scrapers_destroy(struct scrapers *scrapers)
{
    while (scrapers->list)
        forget(scrapers, scrapers->list);
}
