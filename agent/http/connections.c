#include "http/connections.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/hash.h"

constexpr int OTHER_DESCRIPTORS = 16;
constexpr int DESCRIPTORS_EACH = 2; /* its socket, and the page that it is being sent */
constexpr int IPV6_NETWORK_BYTES = 8;

constexpr size_t BURDEN_BYTES = 32 << 20;
constexpr int PAGES_ALWAYS_ALLOWED = 4; /* however large the user has let a page grow */
constexpr int UNSENT_BYTES = 64 << 10;

static const uint64_t phase_seconds[] = {
    [PHASE_FIRST_REQUEST] = 10,
    [PHASE_RESPONSE] = 30,
    /* Longer than a scrape interval of a minute, so that keep-alive works. */
    [PHASE_IDLE] = 90,
};

struct peer {
    struct in6_addr address;
    struct connection *connections; /* the stalest first */
    uint32_t count;
    UT_hash_handle hh;
};

struct connection {
    int fd;
    struct peer *peer; /* NULL once it has been hung up on */
    uint64_t since_ns, deadline_ns;
    struct burden burden;
    struct connection *prev, *next;
    struct connection *burdened_prev, *burdened_next;
};

void connections_init(struct connections *connections)
{
    struct rlimit files;

    getrlimit(RLIMIT_NOFILE, &files);

    rlim_t spare = files.rlim_cur - MIN(files.rlim_cur, OTHER_DESCRIPTORS + CONNECTION_SLACK);

    *connections = (struct connections){
        .limit = (uint32_t)MAX(1, MIN(CONNECTION_LIMIT, spare / DESCRIPTORS_EACH))};
}

/* One IPv6 host commonly has a whole /64 to choose its addresses from. */
static struct in6_addr peer_address(const struct sockaddr *address)
{
    struct in6_addr result = {};

    if (address->sa_family == AF_INET) {
        result.s6_addr32[3] = ((const struct sockaddr_in *)address)->sin_addr.s_addr;
    } else {
        const struct in6_addr *whole = &((const struct sockaddr_in6 *)address)->sin6_addr;

        memcpy(&result, whole, IN6_IS_ADDR_V4MAPPED(whole) ? sizeof(result) : IPV6_NETWORK_BYTES);
    }
    return result;
}

static void unburden(struct connections *connections, struct connection *connection)
{
    if (connection->burden.page)
        DL_DELETE2(connections->burdened, connection, burdened_prev, burdened_next);
    connection->burden = (struct burden){};
}

static void detach(struct connections *connections, struct connection *connection)
{
    struct peer *peer = connection->peer;

    unburden(connections, connection);
    connection->peer = nullptr;
    connections->count--;
    DL_DELETE(peer->connections, connection);
    peer->count--;
}

/* The descriptor is the server's to close. Not lingering frees the unsent data at once. */
static void hang_up(struct connections *connections, struct connection *connection)
{
    setsockopt(connection->fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1},
               sizeof(struct linger));
    shutdown(connection->fd, SHUT_RDWR);
    detach(connections, connection);
}

static struct connection *choose_victim(const struct connections *connections)
{
    const struct peer *worst = connections->peers;

    for (const struct peer *peer = worst; peer; peer = peer->hh.next)
        if (peer->count > worst->count ||
            (peer->count && peer->count == worst->count &&
             peer->connections->since_ns < worst->connections->since_ns))
            worst = peer;
    return worst->connections;
}

static void forget_if_unused(struct connections *connections, struct peer *peer)
{
    if (peer->count)
        return;
    HASH_DEL(connections->peers, peer);
    free(peer);
}

static void append_in_phase(struct connection *connection, enum connection_phase phase)
{
    connection->since_ns = clock_now_ns();
    connection->deadline_ns = connection->since_ns + phase_seconds[phase] * NS_PER_SECOND;
    DL_APPEND(connection->peer->connections, connection);
}

struct connection *connections_add(struct connections *connections, int fd,
                                   const struct sockaddr *address)
{
    struct connection *connection = memory_new(1, sizeof(*connection));
    struct in6_addr key = peer_address(address);
    struct peer *peer;

    HASH_FIND(hh, connections->peers, &key, sizeof(key), peer);
    if (!peer) {
        peer = memory_new(1, sizeof(*peer));
        peer->address = key;
        HASH_ADD(hh, connections->peers, address, sizeof(key), peer);
    }
    /* Or the kernel would take a whole page for a client that reads nothing, and keep it. */
    setsockopt(fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &UNSENT_BYTES, sizeof(UNSENT_BYTES));
    *connection = (struct connection){.fd = fd, .peer = peer};
    peer->count++;
    append_in_phase(connection, PHASE_FIRST_REQUEST);
    if (++connections->count > connections->limit)
        hang_up(connections, choose_victim(connections));
    return connection;
}

void connections_remove(struct connections *connections, struct connection *connection)
{
    if (connection->peer)
        detach(connections, connection);
    free(connection);
}

void connections_send(struct connections *connections, struct connection *connection,
                      struct burden burden)
{
    size_t bytes = 0, limit = MAX(BURDEN_BYTES, 2 * PAGES_ALWAYS_ALLOWED * burden.page_bytes);
    uint64_t page = 0;
    struct connection *reader, *next;

    if (!connection->peer)
        return;
    connection->burden = burden;
    DL_PREPEND2(connections->burdened, connection, burdened_prev, burdened_next);
    DL_FOREACH_SAFE2 (connections->burdened, reader, next, burdened_next) {
        /* A page may be shared in two formats. */
        bytes += reader->burden.private_bytes +
                 (reader->burden.page == page ? 0 : 2 * reader->burden.page_bytes);
        page = reader->burden.page;
        if (bytes > limit)
            hang_up(connections, reader);
    }
}

void connection_enter(struct connections *connections, struct connection *connection,
                      enum connection_phase phase)
{
    if (!connection->peer)
        return;
    unburden(connections, connection);
    DL_DELETE(connection->peer->connections, connection);
    append_in_phase(connection, phase);
}

void connections_expire(struct connections *connections)
{
    uint64_t now_ns = clock_now_ns();
    struct connection *connection, *next_connection;
    struct peer *peer, *next_peer;

    HASH_ITER (hh, connections->peers, peer, next_peer) {
        DL_FOREACH_SAFE (peer->connections, connection, next_connection)
            if (now_ns >= connection->deadline_ns)
                hang_up(connections, connection);
        forget_if_unused(connections, peer);
    }
}
