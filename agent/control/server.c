#include "control/server.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include "base/cleanup.h"
#include "base/hash.h"
#include "control/socket.h"

constexpr int CLIENT_LIMIT = 32;
constexpr int BACKLOG_LIMIT = 32 << 20; /* unsent bytes, for all clients together */

struct control_client {
    int fd; /* -1 once dropped; it is freed when nothing is walking the list */
    bool is_root, watching, awaits_drain;
    uint32_t interest;
    char line[CONTROL_LINE_SIZE];
    size_t line_length;
    struct bytes out;
    size_t sent;
    struct snapshot_encoder encoder;
    struct control_client *prev, *next;
};

static int watch_fd(const struct control_server *server, int operation, int fd, uint32_t events,
                    void *owner)
{
    return epoll_ctl(server->poll_fd, operation, fd, &(struct epoll_event){events, {.ptr = owner}});
}

int control_server_open(struct control_server *server, const char *path, const char *group,
                        struct error *error)
{
    if ((server->listener = control_socket_open(path, group, error)) < 0)
        return server->listener;
    server->path = memory_copy_string(path);
    if ((server->poll_fd = epoll_create1(EPOLL_CLOEXEC)) < 0 ||
        watch_fd(server, EPOLL_CTL_ADD, server->listener, EPOLLIN | EPOLLET, nullptr) < 0)
        return error_set(error, errno, "cannot watch the socket %s: %m", path);
    return 0;
}

static void drop(struct control_client *client)
{
    closep(&client->fd);
    snapshot_encoder_reset(&client->encoder);
    free(client->out.items);
    client->out = (struct bytes){};
    client->sent = 0;
}

static void free_dropped(struct control_server *server)
{
    struct control_client *client, *next;

    DL_FOREACH_SAFE (server->clients, client, next) {
        if (client->fd >= 0)
            continue;
        DL_DELETE(server->clients, client);
        free(client);
    }
}

void control_server_close(struct control_server *server)
{
    if (!server->path)
        return;
    for (struct control_client *client = server->clients; client; client = client->next)
        drop(client);
    free_dropped(server);
    unlink(server->path);
    free(TAKE_PTR(server->path));
    closep(&server->listener);
    closep(&server->poll_fd);
}

/* A client with something unsent is not read from, so it cannot pile up answers. */
static void send_some(const struct control_server *server, struct control_client *client)
{
    size_t unsent = client->out.count - client->sent;
    ssize_t size =
        unsent ? send(client->fd, client->out.items + client->sent, unsent, MSG_NOSIGNAL) : 0;

    if (size < 0 && errno != EAGAIN) {
        drop(client);
        return;
    }
    client->sent += size > 0 ? (size_t)size : 0;
    if (client->sent == client->out.count) {
        free(client->out.items);
        client->out = (struct bytes){};
        client->sent = 0;
    }

    uint32_t interest = client->out.count ? EPOLLOUT : EPOLLIN;

    if (interest != client->interest)
        watch_fd(server, EPOLL_CTL_MOD, client->fd, client->interest = interest, client);
}

static void obey(struct control_server *server, struct control_client *client)
{
    CLEANUP(freep) char *answer = nullptr;
    struct control_request request;
    struct error error;
    int result = control_parse_request(&request, client->line, &error);

    if (result == 0 && request.needs_root && !client->is_root)
        result = error_set(&error, EPERM, "only root may pause, resume or read registers");
    if (result == 0 && (request.verb == CONTROL_WATCH || request.verb == CONTROL_DRAIN)) {
        client->watching = client->awaits_drain = server->drain_wanted = true;
        return;
    }
    if (result == 0)
        result = server->handler(server->context, &request, &answer, &error);
    if (result < 0)
        message_add_text(&client->out, MESSAGE_REFUSAL, error.text);
    else
        message_add_text(&client->out, MESSAGE_ANSWER, answer ?: "");
}

/* Takes one line at most, so that no client keeps the agent to itself. */
static void receive_some(struct control_server *server, struct control_client *client)
{
    char *end = client->line + client->line_length;
    ssize_t size = recv(client->fd, end, sizeof(client->line) - client->line_length, MSG_PEEK);
    char *newline = size > 0 ? memchr(end, '\n', (size_t)size) : nullptr;

    if (size > 0)
        size = recv(client->fd, end, (size_t)(newline ? newline + 1 - end : size), 0);
    if (size <= 0) {
        if (size == 0 || errno != EAGAIN)
            drop(client);
        return;
    }
    client->line_length += (size_t)size;
    if (newline) {
        *newline = '\0';
        client->line_length = 0;
        obey(server, client);
    } else if (client->line_length == sizeof(client->line)) {
        drop(client);
    }
}

/* When all places are taken, root may take that of anyone who is not root or not watching. */
static bool make_room(struct control_server *server, bool for_root)
{
    struct control_client *expendable = nullptr;
    size_t count = 0;

    for (struct control_client *client = server->clients; client; client = client->next) {
        count += client->fd >= 0;
        if (!expendable && client->fd >= 0 && !(client->is_root && client->watching))
            expendable = client;
    }
    if (count >= CLIENT_LIMIT && for_root && expendable)
        drop(expendable);
    return count < CLIENT_LIMIT || (for_root && expendable);
}

static void accept_clients(struct control_server *server)
{
    for (int fd;
         (fd = accept4(server->listener, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)) >= 0;) {
        struct control_client *client = memory_new(1, sizeof(*client));
        struct ucred peer = {.uid = (uid_t)-1};

        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)});
        *client = (struct control_client){.fd = fd, .is_root = peer.uid == 0, .interest = EPOLLIN};
        if (!make_room(server, client->is_root) ||
            watch_fd(server, EPOLL_CTL_ADD, fd, EPOLLIN, client) < 0) {
            message_add_text(&client->out, MESSAGE_REFUSAL, "the agent has too many clients");
            send_some(server, client);
            drop(client);
        }
        DL_APPEND(server->clients, client);
    }
}

void control_server_attend(struct control_server *server)
{
    struct epoll_event ready[CLIENT_LIMIT];
    int count = epoll_wait(server->poll_fd, ready, CLIENT_LIMIT, 0);

    for (int i = 0; i < count; i++) {
        struct control_client *client = ready[i].data.ptr;

        if (!client)
            accept_clients(server);
        if (client && client->fd >= 0 && !client->out.count)
            receive_some(server, client);
        if (client && client->fd >= 0)
            send_some(server, client);
    }
    free_dropped(server);
}

static size_t message_size(const char *message)
{
    struct message_header header;

    memcpy(&header, message, sizeof(header));
    return sizeof(header) + header.size;
}

/* In a new buffer, so that the memory follows what is kept. */
static void keep_only(struct control_client *client, size_t offset, size_t size)
{
    struct bytes kept = {};

    bytes_add(&kept, client->out.items + offset, size);
    free(client->out.items);
    client->out = kept;
}

/* Afterwards the first message is the one that is being sent. */
static void forget_sent(struct control_client *client)
{
    size_t done = 0;

    while (done < client->sent && done + message_size(client->out.items + done) <= client->sent)
        done += message_size(client->out.items + done);
    if (done) {
        keep_only(client, done, client->out.count - done);
        client->sent -= done;
    }
}

/* The client gets the rest of the message that it is reading, and then the reason. */
static void end_watch(struct control_client *client)
{
    keep_only(client, 0, message_size(client->out.items));
    message_add_text(&client->out, MESSAGE_FELL_BEHIND, "");
    client->watching = false;
    snapshot_encoder_reset(&client->encoder);
}

static void limit_backlog(struct control_server *server)
{
    for (;;) {
        struct control_client *worst = server->clients;
        size_t total = 0;

        for (struct control_client *client = server->clients; client; client = client->next) {
            forget_sent(client);
            total += client->out.count;
            worst = client->out.count > worst->out.count ? client : worst;
        }
        if (total <= BACKLOG_LIMIT || !worst)
            return;
        if (worst->watching)
            end_watch(worst);
        else
            drop(worst);
    }
}

void control_server_publish(struct control_server *server, const struct snapshot *snapshot)
{
    limit_backlog(server);
    for (struct control_client *client = server->clients; client; client = client->next) {
        if (!client->watching || client->fd < 0)
            continue;
        message_add_snapshot(&client->out,
                             client->awaits_drain ? MESSAGE_REQUESTED_SNAPSHOT : MESSAGE_SNAPSHOT,
                             &client->encoder, snapshot);
        client->awaits_drain = false;
        send_some(server, client);
    }
    server->drain_wanted = false;
}
