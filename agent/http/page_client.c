#include "http/page_client.h"

#include <libdeflate.h>
#include <poll.h>
#include <sys/mman.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "http/channel.h"

#define TEXT_TYPE "text/plain; version=0.0.4; charset=utf-8"
#define OPEN_METRICS_TYPE "application/openmetrics-text; version=1.0.0; charset=utf-8"

constexpr int COLLECTOR_SECONDS = 5;
constexpr int GZIP_LEVEL = 1;

void page_client_init(struct page_client *client, int channel)
{
    struct timeval patience = {.tv_sec = COLLECTOR_SECONDS};

    *client = (struct page_client){.channel = channel,
                                   .compressor = libdeflate_alloc_compressor(GZIP_LEVEL),
                                   .started_ns = clock_now_ns(),
                                   .fd = -1};
    if (!client->compressor)
        memory_exhausted();
    setsockopt(channel, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
}

static size_t page_size(const struct page_layout *layout)
{
    return layout->starts_offset + layout->start_count * sizeof(struct series_start);
}

/* Connections that are still sending the page hold their own references. */
static void drop_page(struct page_client *client)
{
    for (int open_metrics = 0; open_metrics < 2; open_metrics++)
        for (int gzip = 0; gzip < 2; gzip++)
            MHD_destroy_response(TAKE_PTR(client->shared[open_metrics][gzip]));
    if (client->page)
        munmap((void *)TAKE_PTR(client->page), page_size(&client->layout));
    closep(&client->fd);
}

void page_client_destroy(struct page_client *client)
{
    drop_page(client);
    MHD_destroy_response(client->private);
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

static bool update_page(struct page_client *client)
{
    struct channel_reply reply = {.fd = -1};

    if (!ask(client, CHANNEL_PAGE, &reply) || reply.fd < 0)
        return false;
    if (!client->page || reply.layout.written_ns != client->layout.written_ns) {
        void *page = mmap(nullptr, page_size(&reply.layout), PROT_READ, MAP_PRIVATE, reply.fd, 0);

        drop_page(client);
        client->fd = take_fd(&reply.fd);
        client->layout = reply.layout;
        client->page = page == MAP_FAILED ? nullptr : page;
    }
    closep(&reply.fd);
    return client->page;
}

static struct edition choose_edition(const struct page_client *client,
                                     const struct page_request *request, uint64_t now_ns)
{
    struct edition edition = {
        .open_metrics = request->open_metrics,
        .new_after_ns = NOTHING_IS_NEW,
        .now_ns = now_ns,
        .wall_offset_ns = clock_read_ns(CLOCK_REALTIME) - clock_now_ns(),
    };
    const struct visit *last = request->scraper ? &request->scraper->last : nullptr;

    if (last && last->page_ns && now_ns - last->page_ns < STARTS_KEPT_NS) {
        edition.new_after_ns = last->page_ns;
        edition.start_ns = last->asked_ns;
    } else if (request->open_metrics && now_ns - client->started_ns < SLOWEST_SCRAPE_NS) {
        /* Its last scrape was of the agent before this one, so everything has risen from zero. */
        edition.new_after_ns = 0;
        edition.start_ns = client->started_ns;
    }
    return edition;
}

static char *compress_text(struct page_client *client, const char *text, size_t *size)
{
    size_t room = libdeflate_gzip_compress_bound(client->compressor, *size);
    char *compressed = memory_grow(nullptr, &(size_t){}, room, 1);

    *size = libdeflate_gzip_compress(client->compressor, text, *size, compressed, room);
    return realloc(compressed, *size);
}

/* With `edition` NULL, the page as it is. */
static struct MHD_Response *make_body(struct page_client *client, const struct edition *edition,
                                      bool gzip, size_t *size)
{
    CLEANUP(freep) char *text = nullptr;

    *size = client->layout.text_size;
    if (!edition && !gzip)
        return MHD_create_response_from_fd(*size, dup(client->fd));
    if (edition) {
        FILE *out = open_memstream(&text, size);

        if (!out)
            memory_exhausted();
        edition_write(out, edition, client->page, &client->layout);
        if (fclose(out) != 0)
            memory_exhausted();
    }

    char *body = gzip ? compress_text(client, text ?: client->page, size) : TAKE_PTR(text);

    return MHD_create_response_from_buffer(*size, body, MHD_RESPMEM_MUST_FREE);
}

static void add_headers(struct MHD_Response *response, const struct page_request *request)
{
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
                            request->open_metrics ? OPEN_METRICS_TYPE : TEXT_TYPE);
    MHD_add_response_header(response, MHD_HTTP_HEADER_VARY, "Accept-Encoding, Accept");
    if (request->gzip)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_ENCODING, "gzip");
}

struct page_answer page_client_fetch(struct page_client *client, const struct page_request *request)
{
    uint64_t asked_ns = clock_now_ns();
    size_t size = 0;

    MHD_destroy_response(TAKE_PTR(client->private));
    if (!update_page(client))
        return (struct page_answer){};

    struct edition edition = choose_edition(client, request, asked_ns);
    bool is_private = edition_has_starts(&edition, client->page, &client->layout);
    struct MHD_Response **response =
        is_private ? &client->private : &client->shared[request->open_metrics][request->gzip];

    if (!*response) {
        *response = make_body(client, is_private || request->open_metrics ? &edition : nullptr,
                              request->gzip, &size);
        if (!*response)
            return (struct page_answer){};
        add_headers(*response, request);
    }
    if (request->scraper)
        request->scraper->current = (struct visit){client->layout.written_ns, asked_ns};
    return (struct page_answer){*response, is_private ? size : 0};
}
