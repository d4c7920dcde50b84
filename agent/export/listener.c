#include "export/listener.h"

#include <errno.h>
#include <string.h>

#include "base/cleanup.h"

DEFINE_CLEANUP(struct addrinfo *, freeaddrinfo)

int listen_address_parse(void *target, const char *text, struct error *error)
{
    struct listen_address *address = target;
    struct addrinfo hints = {.ai_flags = AI_PASSIVE | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    CLEANUP(freeaddrinfop) struct addrinfo *found = NULL;
    char host[256] = "", port[8] = "", extra;

    if ((sscanf(text, " [%255[^]]]:%7[0-9] %c", host, port, &extra) != 2 &&
         sscanf(text, " %255[^: ]:%7[0-9] %c", host, port, &extra) != 2 &&
         sscanf(text, " :%7[0-9] %c", port, &extra) != 1) ||
        strtoul(port, NULL, 10) > UINT16_MAX)
        return error_set(error, EINVAL,
                         "'%s' is not an address and port, such as 127.0.0.1:19766, [::1]:19766 "
                         "or :19766",
                         text);

    int result = getaddrinfo(host[0] ? host : NULL, port, &hints, &found);

    if (result != 0)
        return error_set(error, EINVAL, "cannot resolve '%s': %s", host, gai_strerror(result));
    memcpy(&address->storage, found->ai_addr, found->ai_addrlen);
    address->size = found->ai_addrlen;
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

int listener_open(struct listen_address *address, struct error *error)
{
    struct sockaddr *name = (struct sockaddr *)&address->storage;
    CLEANUP(closep) int fd = socket(name->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, name, address->size) == 0 && listen(fd, SOMAXCONN) == 0 &&
        getsockname(fd, name, &address->size) == 0)
        return take_fd(&fd);

    int code = errno;

    return error_set(error, code, "cannot listen on %s: %s; choose another address with --listen",
                     listen_address_format(address).text, strerror(code));
}
