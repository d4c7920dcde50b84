/* The HTTP server's socket. */
#pragma once

#include <netdb.h>
#include <netinet/in.h>

#include "base/options.h"

struct listen_address {
    struct sockaddr_storage storage;
    socklen_t size;
    bool any_family; /* no host was given: IPv4 and, where the kernel has it, IPv6 */
};

struct address_text {
    char text[INET6_ADDRSTRLEN + 32];
};

/* Parses HOST:PORT, [IPv6]:PORT or, for every address, :PORT. */
option_parser listen_address_parse;
struct address_text listen_address_format(const struct listen_address *address);
bool listen_address_is_loopback(const struct listen_address *address);

/* Returns the socket, and updates the address with the port that it got. */
int listener_open(struct listen_address *address, struct error *error);
