#include "http/routes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PLAIN_TEXT "text/plain; charset=utf-8"

static const char landing_page[] =
    "<!doctype html><title>pmu-agent</title><h1>pmu-agent " PMU_VERSION "</h1>"
    "<p>Hardware performance counters for every process.</p>"
    "<ul><li><a href=\"metrics\">Metrics</a><li><a href=\"healthz\">Health</a></ul>\n";

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name) ?: "";
}

static enum MHD_Result send_text(struct MHD_Connection *connection, unsigned int status,
                                 const char *type, const char *text)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_PERSISTENT);

    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    if (status == MHD_HTTP_UNAUTHORIZED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE,
                                "Basic realm=\"pmu-agent\", charset=\"UTF-8\"");

    enum MHD_Result result = MHD_queue_response(connection, status, response);

    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result send_unavailable(struct MHD_Connection *connection)
{
    return send_text(connection, MHD_HTTP_SERVICE_UNAVAILABLE, PLAIN_TEXT,
                     "the collector is not answering\n");
}

/* Whether the header lists the choice, with a quality above zero. */
static bool accepts(struct MHD_Connection *connection, const char *name, const char *choice)
{
    const char *found = strcasestr(header(connection, name), choice);
    char quality[8] = "1";

    for (const char *at = found; at && *at && *at != ','; at++)
        if (*at == ';')
            sscanf(at, "; %*1[qQ] = %7[0-9.]", quality);
    return found && strtod(quality, nullptr) > 0;
}

static bool is_admitted(struct MHD_Connection *connection, const struct secrets *secrets)
{
    if (secrets->login_count == 0)
        return true;

    char *password = nullptr, *name = MHD_basic_auth_get_username_password(connection, &password);
    bool admitted = name && password && secrets_admit(secrets, name, password);

    MHD_free(name);
    MHD_free(password);
    return admitted;
}

void routes_screen(struct MHD_Connection *connection, const char *method)
{
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        send_text(connection, MHD_HTTP_METHOD_NOT_ALLOWED, PLAIN_TEXT, "use GET or HEAD\n");
    else if (*header(connection, MHD_HTTP_HEADER_TRANSFER_ENCODING) ||
             strtoull(header(connection, MHD_HTTP_HEADER_CONTENT_LENGTH), nullptr, 10) > 0)
        send_text(connection, MHD_HTTP_BAD_REQUEST, PLAIN_TEXT, "send no body\n");
}

struct connection *connection_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static enum MHD_Result send_page(struct site *site, struct MHD_Connection *connection,
                                 const char *method)
{
    struct page_request request = {
        .open_metrics = accepts(connection, MHD_HTTP_HEADER_ACCEPT, "application/openmetrics-text"),
        .gzip = accepts(connection, MHD_HTTP_HEADER_ACCEPT_ENCODING, "gzip"),
    };
    bool keeps_series = request.open_metrics ||
                        *header(connection, "X-Prometheus-Scrape-Timeout-Seconds") ||
                        MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "scraper");

    if (keeps_series && strcmp(method, MHD_HTTP_METHOD_GET) == 0)
        request.scraper = scrapers_find(&site->scrapers, connection);

    struct page_answer answer = page_client_fetch(&site->pages, &request);

    if (!answer.response)
        return send_unavailable(connection);
    connections_send(&site->connections, connection_of(connection),
                     (struct burden){site->pages.layout.written_ns, site->pages.layout.text_size,
                                     answer.private_bytes});
    return MHD_queue_response(connection, MHD_HTTP_OK, answer.response);
}

enum MHD_Result routes_answer(struct site *site, struct MHD_Connection *connection,
                              const char *method, const char *path)
{
    /* It tells nothing about the host, and probes have no password. */
    if (strcmp(path, "/healthz") == 0)
        return page_client_ping(&site->pages)
                   ? send_text(connection, MHD_HTTP_OK, PLAIN_TEXT, "ok\n")
                   : send_unavailable(connection);
    if (!is_admitted(connection, site->secrets))
        return send_text(connection, MHD_HTTP_UNAUTHORIZED, PLAIN_TEXT,
                         "a name and password are needed\n");
    if (strcmp(path, "/") == 0)
        return send_text(connection, MHD_HTTP_OK, "text/html; charset=utf-8", landing_page);
    if (strcmp(path, "/metrics") != 0)
        return send_text(connection, MHD_HTTP_NOT_FOUND, PLAIN_TEXT, "not found; try /metrics\n");
    return send_page(site, connection, method);
}
