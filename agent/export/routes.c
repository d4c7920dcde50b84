#include "export/routes.h"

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

static bool accepts_gzip(struct MHD_Connection *connection)
{
    const char *gzip = strcasestr(header(connection, MHD_HTTP_HEADER_ACCEPT_ENCODING), "gzip");
    char quality[8] = "1";

    if (gzip)
        sscanf(gzip + strlen("gzip"), " ; %*1[qQ] = %7[0-9.]", quality);
    return gzip && strtod(quality, nullptr) > 0;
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

enum MHD_Result routes_answer(struct MHD_Connection *connection, const char *path,
                              struct page_client *pages, const struct secrets *secrets)
{
    /* It tells nothing about the host, and probes have no password. */
    if (strcmp(path, "/healthz") == 0)
        return page_client_ping(pages) ? send_text(connection, MHD_HTTP_OK, PLAIN_TEXT, "ok\n")
                                       : send_unavailable(connection);
    if (!is_admitted(connection, secrets))
        return send_text(connection, MHD_HTTP_UNAUTHORIZED, PLAIN_TEXT,
                         "a name and password are needed\n");
    if (strcmp(path, "/") == 0)
        return send_text(connection, MHD_HTTP_OK, "text/html; charset=utf-8", landing_page);
    if (strcmp(path, "/metrics") != 0)
        return send_text(connection, MHD_HTTP_NOT_FOUND, PLAIN_TEXT, "not found; try /metrics\n");

    struct MHD_Response *page = page_client_fetch(pages, accepts_gzip(connection));

    return page ? MHD_queue_response(connection, MHD_HTTP_OK, page) : send_unavailable(connection);
}
