#include "http/listener.h"

#include <errno.h>
#include <string.h>

#include "base/cleanup.h"

DEFINE_CLEANUP(struct addrinfo *, freeaddrinfo)

int listen_address_parse(void *target, const char *text, struct error *error)
{
    struct listen_address *address = target;
    struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    CLEANUP(freeaddrinfop) struct addrinfo *found = nullptr;
    char host[256] = "", port[8] = "", extra;

    if ((sscanf(text, " [%255[^]]]:%7[0-9] %c", host, port, &extra) != 2 &&
         sscanf(text, " %255[^: ]:%7[0-9] %c", host, port, &extra) != 2 &&
         sscanf(text, " :%7[0-9] %c", port, &extra) != 1) ||
        strtoul(port, nullptr, 10) > UINT16_MAX)
        return error_set(error, EINVAL,
                         "'%s' is not an address and port, such as 127.0.0.1:19766, [::1]:19766 "
                         "or :19766",
                         text);

    int result = getaddrinfo(host[0] ? host : "::", port, &hints, &found);

    if (result != 0)
        return error_set(error, EINVAL, "cannot resolve '%s': %s", host, gai_strerror(result));
    memcpy(&address->storage, found->ai_addr, found->ai_addrlen);
    address->size = found->ai_addrlen;
    address->any_family = !host[0];
    return 0;
}

struct address_text listen_address_format(const struct listen_address *address)
{
    bool bracketed = address->storage.ss_family == AF_INET6;
    char host[INET6_ADDRSTRLEN + 16] = "", port[8] = "";
    struct address_text result;

    getnameinfo((const struct sockaddr *)&address->storage, address->size, host, sizeof(host), port,
                sizeof(port), NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(result.text, sizeof(result.text), bracketed ? "[%s]:%s" : "%s:%s", host, port);
    return result;
}

bool listen_address_is_loopback(const struct listen_address *address)
{
    const struct sockaddr_in *ipv4 = (const struct sockaddr_in *)&address->storage;
    const struct sockaddr_in6 *ipv6 = (const struct sockaddr_in6 *)&address->storage;

    return address->storage.ss_family == AF_INET6
               ? IN6_IS_ADDR_LOOPBACK(&ipv6->sin6_addr)
               : ntohl(ipv4->sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

static int open_socket(const struct listen_address *address)
{
    struct sockaddr *name = (struct sockaddr *)&address->storage;
    CLEANUP(closep) int fd = socket(name->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0 ||
        (name->sa_family == AF_INET6 &&
         setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){}, sizeof(int)) < 0) ||
        bind(fd, name, address->size) < 0 || listen(fd, SOMAXCONN) < 0)
        return -errno;
    return take_fd(&fd);
}

static const char *remedy_for(int code)
{
    switch (code) {
    case EADDRINUSE:
        return "stop what has the port (ss -ltnp shows it), or choose another with --listen";
    case EACCES:
        return "allow CAP_NET_BIND_SERVICE, or choose a port above 1023 with --listen";
    case EMFILE:
        return "raise the descriptor limit (ulimit -n, LimitNOFILE=)";
    default:
        return "give --listen one of this host's addresses";
    }
}

int listener_open(struct listen_address *address, struct error *error)
{
    int fd = open_socket(address);

    if (fd == -EAFNOSUPPORT && address->any_family) {
        struct sockaddr_in any = {.sin_family = AF_INET,
                                  .sin_port =
                                      ((struct sockaddr_in6 *)&address->storage)->sin6_port};

        address->size = sizeof(any);
        memcpy(&address->storage, &any, sizeof(any));
        fd = open_socket(address);
    }
    if (fd < 0)
        return error_set(error, -fd, "cannot listen on %s: %s; %s",
                         listen_address_format(address).text, strerror(-fd), remedy_for(-fd));
    getsockname(fd, (struct sockaddr *)&address->storage, &address->size);
    return fd;
}
