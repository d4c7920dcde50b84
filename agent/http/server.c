/* One thread and non-blocking sockets, so that nothing ever waits for a client. */
#include "http/server.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/param.h>

#include "base/clock.h"
#include "http/channel.h"
#include "http/connections.h"
#include "http/routes.h"

#define TLS_PRIORITIES "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"

constexpr int REQUEST_BYTES = 16384;
constexpr int SWEEP_MS = 1000;

static void on_connection(void *context, struct MHD_Connection *connection, void **ours,
                          enum MHD_ConnectionNotificationCode code)
{
    struct site *site = context;

    if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
        scrapers_end_connection(&site->scrapers, connection);
        connections_remove(&site->connections, *ours);
        return;
    }

    int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;

    *ours = connections_add(
        &site->connections, fd,
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr);
}

/* Called when the head has been read, and again at the request's end. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *url,
                                  const char *method, const char *, const char *,
                                  size_t *upload_size, // NOLINT(readability-non-const-parameter)
                                  void **request)
{
    struct site *site = context;

    if (*request)
        return *upload_size ? MHD_NO : routes_answer(site, connection, method, url);
    connection_enter(&site->connections, connection_of(connection), PHASE_RESPONSE);
    /* An answer given now closes the connection, so only refusals are. */
    routes_screen(connection, method);
    *request = site;
    return MHD_YES;
}

static void on_response_sent(void *context, struct MHD_Connection *connection, void **,
                             enum MHD_RequestTerminationCode code)
{
    struct site *site = context;
    bool delivered = code == MHD_REQUEST_TERMINATED_COMPLETED_OK;

    scrapers_end_request(&site->scrapers, connection, delivered);
    if (delivered)
        connection_enter(&site->connections, connection_of(connection), PHASE_IDLE);
}

static struct MHD_Daemon *start_daemon(struct site *site, int listener)
{
    bool tls = site->secrets->key[0];
    struct MHD_OptionItem tls_options[] = {
        {tls ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, 0, (void *)site->secrets->key},
        {MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)site->secrets->certificate},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, (void *)TLS_PRIORITIES},
        {MHD_OPTION_END, 0, nullptr},
    };
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, listener, nullptr},
        {MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1, nullptr}, /* which lets it use sendfile */
        {MHD_OPTION_CONNECTION_LIMIT, site->connections.limit + CONNECTION_SLACK, nullptr},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, REQUEST_BYTES, nullptr},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)on_connection, site},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_response_sent, site},
        {MHD_OPTION_ARRAY, 0, tls_options},
        {MHD_OPTION_END, 0, nullptr},
    };

    signal(SIGPIPE, SIG_IGN);
    return MHD_start_daemon(MHD_USE_EPOLL | (tls ? MHD_USE_TLS : 0), 0, nullptr, nullptr,
                            on_request, site, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
}

static int wait_ms(const struct site *site, struct MHD_Daemon *daemon)
{
    MHD_UNSIGNED_LONG_LONG pending_ms;

    if (MHD_get_timeout(daemon, &pending_ms) == MHD_YES)
        return (int)MIN(pending_ms, SWEEP_MS);
    return site->connections.peers ? SWEEP_MS : -1;
}

static void run_daemon(struct site *site, struct MHD_Daemon *daemon)
{
    /* With no events asked for, the channel reports only the collector's hanging up. */
    struct pollfd sources[] = {
        {site->pages.channel, 0, 0},
        {MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, POLLIN, 0},
    };

    for (uint64_t sweep_ns = 0; !sources[0].revents;) {
        poll(sources, 2, wait_ms(site, daemon));
        MHD_run(daemon);
        if (clock_now_ns() >= sweep_ns) {
            connections_expire(&site->connections);
            sweep_ns = clock_now_ns() + SWEEP_MS * NS_PER_MS;
        }
    }
}

int http_serve(int listener, int channel, const struct secrets *secrets, struct error *error)
{
    struct site site = {.secrets = secrets};

    page_client_init(&site.pages, channel);
    connections_init(&site.connections);

    struct MHD_Daemon *daemon = start_daemon(&site, listener);
    int result = daemon ? 0 : error_set(error, errno, "cannot start the HTTP server: %m");

    if (daemon) {
        channel_send_request(channel, CHANNEL_READY);
        run_daemon(&site, daemon);
        MHD_stop_daemon(daemon);
    }
    connections_expire(&site.connections);
    scrapers_destroy(&site.scrapers);
    page_client_destroy(&site.pages);
    return result;
}
