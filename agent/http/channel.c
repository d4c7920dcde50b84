#include "http/channel.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

union descriptor_room {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

static int result_of(ssize_t size)
{
    if (size < 0)
        return errno == ECONNRESET ? -EPIPE : -errno;
    return size ? 0 : -EPIPE;
}

int channel_send_request(int channel, enum channel_request request)
{
    return result_of(send(channel, &(uint8_t){(uint8_t)request}, 1, MSG_NOSIGNAL));
}

int channel_receive_request(int channel)
{
    uint8_t request = 0;

    return result_of(recv(channel, &request, 1, 0)) ?: request;
}

int channel_send_reply(int channel, const struct channel_reply *reply)
{
    union descriptor_room room = {.header = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
    struct iovec data = {(void *)&reply->layout, sizeof(reply->layout)};
    struct msghdr message = {.msg_iov = &data,
                             .msg_iovlen = 1,
                             .msg_control = &room,
                             .msg_controllen = reply->fd < 0 ? 0 : sizeof(room)};

    memcpy(CMSG_DATA(&room.header), &reply->fd, sizeof(int));
    return result_of(sendmsg(channel, &message, MSG_NOSIGNAL | MSG_DONTWAIT));
}

int channel_receive_reply(int channel, struct channel_reply *reply)
{
    union descriptor_room room;
    struct iovec data = {&reply->layout, sizeof(reply->layout)};
    struct msghdr message = {
        .msg_iov = &data, .msg_iovlen = 1, .msg_control = &room, .msg_controllen = sizeof(room)};
    int result = result_of(recvmsg(channel, &message, MSG_CMSG_CLOEXEC));

    reply->fd = -1;
    if (result == 0 && CMSG_FIRSTHDR(&message))
        memcpy(&reply->fd, CMSG_DATA(&room.header), sizeof(int));
    return result;
}
