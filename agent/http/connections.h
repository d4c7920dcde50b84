/* The HTTP server's connections, and which of them must go. A newcomer is never turned away: the
 * peer that holds the most connections gives up its stalest one. */
#pragma once

#include <stdint.h>
#include <sys/socket.h>

constexpr int CONNECTION_LIMIT = 256;
/* Room for those that have been hung up on, until the server notices and closes them. */
constexpr int CONNECTION_SLACK = 32;

/* Each has a time limit of its own, which a trickle of bytes does not extend. */
enum connection_phase {
    PHASE_FIRST_REQUEST,
    PHASE_RESPONSE,
    PHASE_IDLE,
};

/* The memory that a response holds until it has been sent. */
struct burden {
    uint64_t page; /* the same for those that share one */
    size_t page_bytes, private_bytes;
};

struct connections {
    struct peer *peers;
    struct connection *burdened; /* the latest first */
    uint32_t count, limit;
};

/* Sets the limit, which is lower if descriptors are short. */
void connections_init(struct connections *connections);

struct connection *connections_add(struct connections *connections, int fd,
                                   const struct sockaddr *address);
void connections_remove(struct connections *connections, struct connection *connection);
void connection_enter(struct connections *connections, struct connection *connection,
                      enum connection_phase phase);

/* Notes a response, and hangs up on the slowest readers if all of them hold too much. */
void connections_send(struct connections *connections, struct connection *connection,
                      struct burden burden);

/* Hangs up on those that are out of time, and forgets the peers that have left. */
void connections_expire(struct connections *connections);
