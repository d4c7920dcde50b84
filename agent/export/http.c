/* One thread and non-blocking sockets, so that nothing ever waits for a client. */
#include "export/http.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/param.h>

#include "base/clock.h"
#include "export/channel.h"
#include "export/connections.h"
#include "export/routes.h"

#define TLS_PRIORITIES "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"

constexpr int REQUEST_BYTES = 16384;
constexpr int SWEEP_MS = 1000;

struct server {
    const struct secrets *secrets;
    struct page_client pages;
    struct connections connections;
};

static void enter_phase(struct MHD_Connection *connection, enum connection_phase phase)
{
    connection_enter(
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context,
        phase);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **ours,
                          enum MHD_ConnectionNotificationCode code)
{
    struct server *server = context;

    if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
        connections_remove(&server->connections, *ours);
        return;
    }

    int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;

    *ours = connections_add(
        &server->connections, fd,
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr);
}

/* Called when the head has been read, and again at the request's end. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *url,
                                  const char *method, const char *, const char *,
                                  size_t *upload_size, // NOLINT(readability-non-const-parameter)
                                  void **request)
{
    struct server *server = context;

    if (*request)
        return *upload_size ? MHD_NO
                            : routes_answer(connection, url, &server->pages, server->secrets);
    enter_phase(connection, PHASE_RESPONSE);
    /* An answer given now closes the connection, so only refusals are. */
    routes_screen(connection, method);
    *request = server;
    return MHD_YES;
}

static void on_response_sent(void *, struct MHD_Connection *connection, void **,
                             enum MHD_RequestTerminationCode code)
{
    if (code == MHD_REQUEST_TERMINATED_COMPLETED_OK)
        enter_phase(connection, PHASE_IDLE);
}

static struct MHD_Daemon *start_daemon(struct server *server, int listener)
{
    bool tls = server->secrets->key[0];
    struct MHD_OptionItem tls_options[] = {
        {tls ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, 0, (void *)server->secrets->key},
        {MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)server->secrets->certificate},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, (void *)TLS_PRIORITIES},
        {MHD_OPTION_END, 0, nullptr},
    };
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, listener, nullptr},
        {MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1, nullptr}, /* which lets it use sendfile */
        {MHD_OPTION_CONNECTION_LIMIT, server->connections.limit + CONNECTION_SLACK, nullptr},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, REQUEST_BYTES, nullptr},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)on_connection, server},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_response_sent, nullptr},
        {MHD_OPTION_ARRAY, 0, tls_options},
        {MHD_OPTION_END, 0, nullptr},
    };

    signal(SIGPIPE, SIG_IGN);
    return MHD_start_daemon(MHD_USE_EPOLL | (tls ? MHD_USE_TLS : 0), 0, nullptr, nullptr,
                            on_request, server, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
}

static int wait_ms(const struct server *server, struct MHD_Daemon *daemon)
{
    MHD_UNSIGNED_LONG_LONG pending_ms;

    if (MHD_get_timeout(daemon, &pending_ms) == MHD_YES)
        return (int)MIN(pending_ms, SWEEP_MS);
    return server->connections.peers ? SWEEP_MS : -1;
}

static void run_daemon(struct server *server, struct MHD_Daemon *daemon)
{
    /* With no events asked for, the channel reports only the collector's hanging up. */
    struct pollfd sources[] = {
        {server->pages.channel, 0, 0},
        {MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, POLLIN, 0},
    };

    for (uint64_t sweep_ns = 0; !sources[0].revents;) {
        poll(sources, 2, wait_ms(server, daemon));
        MHD_run(daemon);
        if (clock_now_ns() >= sweep_ns) {
            connections_expire(&server->connections);
            sweep_ns = clock_now_ns() + SWEEP_MS * NS_PER_MS;
        }
    }
}

int http_serve(int listener, int channel, const struct secrets *secrets, struct error *error)
{
    struct server server = {.secrets = secrets};

    page_client_init(&server.pages, channel);
    connections_init(&server.connections);

    struct MHD_Daemon *daemon = start_daemon(&server, listener);
    int result = daemon ? 0 : error_set(error, errno, "cannot start the HTTP server: %m");

    if (daemon) {
        channel_send_request(channel, CHANNEL_READY);
        run_daemon(&server, daemon);
        MHD_stop_daemon(daemon);
    }
    connections_expire(&server.connections);
    page_client_destroy(&server.pages);
    return result;
}
