#include "export/page_client.h"

#include <libdeflate.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "export/channel.h"

#define METRICS_TEXT "text/plain; version=0.0.4; charset=utf-8"

constexpr int COLLECTOR_SECONDS = 5;
constexpr int GZIP_LEVEL = 1;

void page_client_init(struct page_client *client, int channel)
{
    struct timeval patience = {.tv_sec = COLLECTOR_SECONDS};

    *client = (struct page_client){.channel = channel,
                                   .compressor = libdeflate_alloc_compressor(GZIP_LEVEL)};
    if (!client->compressor)
        memory_exhausted();
    setsockopt(channel, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
}

/* Connections that are still sending the page hold their own references. */
static void drop_page(struct page_client *client)
{
    MHD_destroy_response(TAKE_PTR(client->plain));
    MHD_destroy_response(TAKE_PTR(client->compressed));
}

void page_client_destroy(struct page_client *client)
{
    drop_page(client);
    libdeflate_free_compressor(client->compressor);
}

/* Only one request waits for a stuck collector. The rest fail at once, until it has answered. */
static bool ask(struct page_client *client, enum channel_request request,
                struct channel_reply *reply)
{
    if (client->reply_owed) {
        if (poll(&(struct pollfd){client->channel, POLLIN, 0}, 1, 0) <= 0 ||
            channel_receive_reply(client->channel, reply) < 0)
            return false;
        closep(&reply->fd);
    }
    client->reply_owed = channel_send_request(client->channel, request) < 0 ||
                         channel_receive_reply(client->channel, reply) < 0;
    return !client->reply_owed;
}

bool page_client_ping(struct page_client *client)
{
    return ask(client, CHANNEL_PING, &(struct channel_reply){.fd = -1});
}

static struct MHD_Response *compress_page(struct page_client *client, int fd, size_t size)
{
    void *page = mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);

    if (page == MAP_FAILED)
        return nullptr;

    size_t room = libdeflate_gzip_compress_bound(client->compressor, size);
    char *compressed = memory_new(room, 1);
    size_t used = libdeflate_gzip_compress(client->compressor, page, size, compressed, room);

    munmap(page, size);
    return MHD_create_response_from_buffer(used, realloc(compressed, used), MHD_RESPMEM_MUST_FREE);
}

static struct MHD_Response *page_response(struct page_client *client, int *fd, bool gzip)
{
    struct stat status;

    if (fstat(*fd, &status) < 0)
        return nullptr;

    size_t size = (size_t)status.st_size;
    struct MHD_Response *response =
        gzip ? compress_page(client, *fd, size) : MHD_create_response_from_fd(size, take_fd(fd));

    if (!response)
        return nullptr;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, METRICS_TEXT);
    MHD_add_response_header(response, MHD_HTTP_HEADER_VARY, MHD_HTTP_HEADER_ACCEPT_ENCODING);
    if (gzip)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_ENCODING, "gzip");
    return response;
}

struct MHD_Response *page_client_fetch(struct page_client *client, bool gzip)
{
    struct channel_reply reply = {.fd = -1};
    struct MHD_Response **response = gzip ? &client->compressed : &client->plain;

    if (!ask(client, CHANNEL_PAGE, &reply) || reply.fd < 0)
        return nullptr;
    if (reply.page_number != client->page_number)
        drop_page(client);
    client->page_number = reply.page_number;
    if (!*response)
        *response = page_response(client, &reply.fd, gzip);
    closep(&reply.fd);
    return *response;
}
