/* Between the collector and the HTTP process. A request is one byte, which is all that the
 * privileged side ever reads from the other. A page comes back as a sealed memory file. */
#pragma once

#include "export/page_format.h"

enum channel_request {
    CHANNEL_READY = 'r', /* the HTTP process has started; there is no reply */
    CHANNEL_PING = 'p',
    CHANNEL_PAGE = 'm',
};

struct channel_reply {
    struct page_layout layout;
    int fd; /* or -1 */
};

/* All return a negative errno on failure, -EPIPE when the other side is gone. */
int channel_send_request(int channel, enum channel_request request);
int channel_receive_request(int channel);
int channel_send_reply(int channel, const struct channel_reply *reply);
int channel_receive_reply(int channel, struct channel_reply *reply);
