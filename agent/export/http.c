#include "export/http.h"

#include <errno.h>
#include <libdeflate.h>
#include <microhttpd.h>
#include <poll.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "export/channel.h"

#define PLAIN_TEXT "text/plain; charset=utf-8"
#define METRICS_TEXT "text/plain; version=0.0.4; charset=utf-8"

enum {
    CONNECTION_LIMIT = 256,
    REQUEST_BYTES = 16384,
    IDLE_SECONDS = 90, /* longer than a scrape interval of a minute, so keep-alive works */
    COLLECTOR_SECONDS = 5,
    GZIP_LEVEL = 1,
};

struct server {
    int channel;
    bool reply_owed; /* the collector did not answer the last request in time */
    struct libdeflate_compressor *compressor;
    uint64_t page_number;
    struct MHD_Response *plain, *compressed; /* of that page, once asked for */
};

static int ask_collector(struct server *server, enum channel_request request,
                         struct channel_reply *reply)
{
    int result = server->reply_owed ? channel_receive_reply(server->channel, reply) : 0;

    closep(&reply->fd);
    if (result < 0 || (result = channel_send_request(server->channel, request)) < 0)
        return result;
    result = channel_receive_reply(server->channel, reply);
    server->reply_owed = result < 0;
    return result;
}

static struct MHD_Response *compress_page(struct server *server, int fd, size_t size)
{
    void *page = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);

    if (page == MAP_FAILED)
        return NULL;

    size_t room = libdeflate_gzip_compress_bound(server->compressor, size);
    char *compressed = memory_new(room, 1);
    size_t used = libdeflate_gzip_compress(server->compressor, page, size, compressed, room);

    munmap(page, size);
    return MHD_create_response_from_buffer(used, realloc(compressed, used), MHD_RESPMEM_MUST_FREE);
}

static struct MHD_Response *page_response(struct server *server, int *fd, bool gzip)
{
    struct stat status;

    if (fstat(*fd, &status) < 0)
        return NULL;

    size_t size = (size_t)status.st_size;
    struct MHD_Response *response =
        gzip ? compress_page(server, *fd, size) : MHD_create_response_from_fd(size, take_fd(fd));

    if (!response)
        return NULL;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, METRICS_TEXT);
    MHD_add_response_header(response, MHD_HTTP_HEADER_VARY, MHD_HTTP_HEADER_ACCEPT_ENCODING);
    if (gzip)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_ENCODING, "gzip");
    return response;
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
    const char *accepted =
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_ACCEPT_ENCODING);
    const char *gzip = accepted ? strcasestr(accepted, "gzip") : NULL;
    char quality[8] = "1";

    if (gzip)
        sscanf(gzip + strlen("gzip"), " ; q = %7[0-9.]", quality);
    return gzip && strtod(quality, NULL) > 0;
}

static enum MHD_Result send_metrics(struct server *server, struct MHD_Connection *connection)
{
    struct channel_reply reply = {.fd = -1};
    bool gzip = accepts_gzip(connection);
    struct MHD_Response **response = gzip ? &server->compressed : &server->plain;

    if (ask_collector(server, CHANNEL_PAGE, &reply) < 0 || reply.fd < 0)
        return send_unavailable(connection);
    if (reply.page_number != server->page_number) {
        /* Connections that are still sending the old page hold their own references. */
        MHD_destroy_response(TAKE_PTR(server->plain));
        MHD_destroy_response(TAKE_PTR(server->compressed));
        server->page_number = reply.page_number;
    }
    if (!*response)
        *response = page_response(server, &reply.fd, gzip);
    closep(&reply.fd);
    return *response ? MHD_queue_response(connection, MHD_HTTP_OK, *response) : MHD_NO;
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *url,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **request)
{
    static const char landing_page[] =
        "<!doctype html><title>pmu-agent</title><h1>pmu-agent " PMU_VERSION "</h1>"
        "<p>Hardware performance counters for every process.</p>"
        "<ul><li><a href=\"metrics\">Metrics</a><li><a href=\"healthz\">Health</a></ul>\n";
    struct server *server = context;

    (void)version;
    (void)upload;
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return send_text(connection, MHD_HTTP_METHOD_NOT_ALLOWED, PLAIN_TEXT, "use GET or HEAD\n");
    /* An answer given before the whole request is read would close the connection. */
    if (!*request || *upload_size) {
        *request = server;
        return *upload_size ? MHD_NO : MHD_YES;
    }
    if (strcmp(url, "/metrics") == 0)
        return send_metrics(server, connection);
    if (strcmp(url, "/healthz") == 0)
        return ask_collector(server, CHANNEL_PING, &(struct channel_reply){.fd = -1}) < 0
                   ? send_unavailable(connection)
                   : send_text(connection, MHD_HTTP_OK, PLAIN_TEXT, "ok\n");
    if (strcmp(url, "/") == 0)
        return send_text(connection, MHD_HTTP_OK, "text/html; charset=utf-8", landing_page);
    return send_text(connection, MHD_HTTP_NOT_FOUND, PLAIN_TEXT, "not found; try /metrics\n");
}

int http_serve(int listener, int channel, struct error *error)
{
    struct server server = {.channel = channel,
                            .compressor = libdeflate_alloc_compressor(GZIP_LEVEL)};
    struct timeval patience = {.tv_sec = COLLECTOR_SECONDS};

    if (!server.compressor)
        memory_exhausted();
    setsockopt(channel, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));

    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_EPOLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer, &server,
        MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT, CONNECTION_LIMIT,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)REQUEST_BYTES, MHD_OPTION_CONNECTION_TIMEOUT,
        IDLE_SECONDS, MHD_OPTION_END);
    int result = daemon ? 0 : error_set(error, errno, "cannot start the HTTP server: %m");

    if (daemon) {
        channel_send_request(channel, CHANNEL_READY);
        /* With no events asked for, only the collector's hanging up ends this. */
        while (poll(&(struct pollfd){.fd = channel}, 1, -1) < 0 && errno == EINTR)
            continue;
        MHD_stop_daemon(daemon);
    }
    MHD_destroy_response(server.plain);
    MHD_destroy_response(server.compressed);
    libdeflate_free_compressor(server.compressor);
    return result;
}
