#include "control/client.h"

#include "base/cleanup.h"
#include "control/address.h"

constexpr int PATIENCE_SECONDS = 10;

#define MESSAGE_LIMIT (UINT64_C(1) << 32)

int control_connect(const char *path, struct error *error)
{
    struct sockaddr_un address;
    struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    int result = control_address(&address, path, error);

    if (result < 0)
        return result;

    CLEANUP(closep) int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) == 0 &&
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) == 0 &&
        connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0)
        return take_fd(&fd);
    if (errno == EACCES)
        return error_set(error, errno,
                         "may not use the agent's socket %s; run as root, or join the group that "
                         "its --socket-group names",
                         path);
    return error_set(error, errno, "no agent answers at %s: %m; start one, or give its --socket",
                     path);
}

static int explain_silence(bool timed_out, struct error *error)
{
    if (timed_out)
        return error_set(error, ETIMEDOUT, "the agent has not answered for %d seconds",
                         PATIENCE_SECONDS);
    return error_set(error, EPIPE, "the agent has gone away");
}

int control_send(int fd, const char *line, struct error *error)
{
    char text[CONTROL_LINE_SIZE];
    int length = snprintf(text, sizeof(text), "%s\n", line);

    if (length >= CONTROL_LINE_SIZE)
        return error_set(error, EMSGSIZE, "the command is too long");
    /* A line goes whole or not at all. If the agent has hung up, its reason waits to be read. */
    if (send(fd, text, (size_t)length, MSG_NOSIGNAL) < 0 && errno != EPIPE)
        return explain_silence(errno == EAGAIN, error);
    return 0;
}

static int receive_exactly(int fd, void *data, size_t size, struct error *error)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = recv(fd, (char *)data + done, size - done, 0);

        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return explain_silence(got < 0 && errno == EAGAIN, error);
    }
    return 0;
}

/* The body ends with a NUL. A refusal is an error. */
static int receive(int fd, struct message_header *header, char **body, struct error *error)
{
    int result = receive_exactly(fd, header, sizeof(*header), error);

    if (result < 0)
        return result;
    if (strncmp(header->version, PMU_VERSION, sizeof(header->version)) != 0 ||
        header->size > MESSAGE_LIMIT)
        return error_set(error, EPROTO,
                         "the agent is not version " PMU_VERSION "; restart it after an upgrade");
    *body = memory_new(header->size + 1, 1);
    if ((result = receive_exactly(fd, *body, header->size, error)) < 0)
        return result;
    if (header->kind == MESSAGE_FELL_BEHIND)
        return error_set(error, ENOBUFS, "the agent has dropped counts that were not read in time");
    return header->kind == MESSAGE_REFUSAL ? error_set(error, EPERM, "%s", *body) : 0;
}

int control_receive_snapshot(int fd, struct snapshot *snapshot, struct error *error)
{
    CLEANUP(freep) char *body = nullptr;
    struct message_header header;
    int result = receive(fd, &header, &body, error);

    if (result < 0)
        return result;
    if (snapshot_decode(snapshot, body, header.size) < 0)
        return error_set(error, EPROTO, "the agent sent a snapshot that makes no sense");
    return header.kind == MESSAGE_REQUESTED_SNAPSHOT;
}

int control_command(const char *path, const char *line, char **answer, struct error *error)
{
    CLEANUP(closep) int fd = control_connect(path, error);
    struct message_header header;
    int result = fd < 0 ? fd : control_send(fd, line, error);

    return result < 0 ? result : receive(fd, &header, answer, error);
}
