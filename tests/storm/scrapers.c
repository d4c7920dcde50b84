#include "scrapers.h"

#include <libdeflate.h>
#include <netinet/in.h>
#include <stdatomic.h>

#include "base/memory.h"

constexpr int PAUSE_MS = 200;
constexpr int READ_BYTES = 65536;

struct page {
    char *text;
    size_t size;
    double asked_at, answered_at;
};

/* The threads stay away from the sandbox's memory, which has no lock. */
struct scrapers {
    uint16_t port;
    pthread_t threads[SCRAPER_COUNT];
    atomic_uint started;
    atomic_bool stopping;
    pthread_mutex_t lock;
    struct page *pages;
    size_t page_count, page_capacity;
    uint64_t answer_count;
};

static char *fetch(uint16_t port, const char *request, size_t *size)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    CLEANUP(closep) int fd = check_call(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    char *answer = nullptr;
    size_t capacity = 0;

    check_call(connect(fd, (struct sockaddr *)&address, sizeof(address)));
    check_call(send(fd, request, strlen(request), MSG_NOSIGNAL));
    for (ssize_t got = 1; got > 0; *size += (size_t)got) {
        answer = memory_grow(answer, &capacity, *size + READ_BYTES + 1, 1);
        got = check_call(recv(fd, answer + *size, READ_BYTES, 0));
    }
    answer[*size] = '\0';
    return answer;
}

static void unpack(struct page *page, const char *body, size_t size)
{
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    uint32_t stated_size;

    check(decompressor && size > sizeof(stated_size), "the gzip body has %zu bytes", size);
    memcpy(&stated_size, body + size - sizeof(stated_size), sizeof(stated_size));
    page->size = le32toh(stated_size);
    page->text = memory_new(page->size + 1, 1);
    check(libdeflate_gzip_decompress(decompressor, body, size, page->text, page->size, nullptr) ==
              0,
          "the gzip body is damaged");
    libdeflate_free_decompressor(decompressor);
}

static struct page scrape(uint16_t port, bool gzip)
{
    struct page page = {.asked_at = (double)clock_now_ns() / 1e9};
    size_t size = 0;
    CLEANUP(freep)
    char *answer = fetch(port,
                         gzip ? "GET /metrics HTTP/1.0\r\nAccept-Encoding: gzip\r\n\r\n"
                              : "GET /metrics HTTP/1.0\r\n\r\n",
                         &size);
    const char *body = strstr(answer, "\r\n\r\n"), *length = strstr(answer, "Content-Length: ");

    page.answered_at = (double)clock_now_ns() / 1e9;
    check(body && length && strstr(answer, "HTTP/1.1 200 ") == answer, "a scrape got:\n%.500s",
          answer);
    body += strlen("\r\n\r\n");
    page.size = size - (size_t)(body - answer);
    check(strtoul(strchr(length, ' '), nullptr, 10) == page.size, "a scrape is cut short");
    if (gzip)
        unpack(&page, body, page.size);
    else
        page.text = memory_copy_string(body);
    return page;
}

static void keep_if_new(struct scrapers *scrapers, struct page page)
{
    for (size_t i = scrapers->page_count; i-- > 0;) {
        if (scrapers->pages[i].size == page.size && !strcmp(scrapers->pages[i].text, page.text)) {
            free(page.text);
            return;
        }
    }
    scrapers->pages = memory_grow(scrapers->pages, &scrapers->page_capacity,
                                  scrapers->page_count + 1, sizeof(page));
    scrapers->pages[scrapers->page_count++] = page;
}

/* The last scrape starts after the call to stop. */
static void *run_scraper(void *argument)
{
    struct scrapers *scrapers = argument;
    bool gzip = scrapers->started++ % 2;

    for (bool last = false; !last; sleep_ms(last ? 0 : PAUSE_MS)) {
        last = scrapers->stopping;

        struct page page = scrape(scrapers->port, gzip);

        pthread_mutex_lock(&scrapers->lock);
        scrapers->answer_count++;
        keep_if_new(scrapers, page);
        pthread_mutex_unlock(&scrapers->lock);
    }
    return nullptr;
}

struct scrapers *scrapers_start(const struct agent *agent)
{
    struct scrapers *scrapers = sandbox_alloc(sizeof(*scrapers));

    scrapers->port = agent->port;
    pthread_mutex_init(&scrapers->lock, nullptr);
    for (size_t i = 0; i < SCRAPER_COUNT; i++)
        scrapers->threads[i] = worker_thread(run_scraper, scrapers);
    return scrapers;
}

/* By a total that every drain raises, and that the promises say nothing about. */
static int by_agent_time(const void *left, const void *right)
{
    double a = metrics_sum(*(struct metrics *const *)left, "pmu_agent_overhead_seconds_total");
    double b = metrics_sum(*(struct metrics *const *)right, "pmu_agent_overhead_seconds_total");

    return (a > b) - (a < b);
}

const struct metrics *scrapers_finish(struct scrapers *scrapers, const struct metrics *earlier,
                                      uint64_t *answer_count)
{
    scrapers->stopping = true;
    for (size_t i = 0; i < SCRAPER_COUNT; i++)
        pthread_join(scrapers->threads[i], nullptr);

    struct metrics **parsed = sandbox_alloc(scrapers->page_count * sizeof(*parsed));

    for (size_t i = 0; i < scrapers->page_count; i++) {
        parsed[i] = metrics_parse(scrapers->pages[i].text);
        parsed[i]->asked_at = scrapers->pages[i].asked_at;
        parsed[i]->answered_at = scrapers->pages[i].answered_at;
    }
    qsort(parsed, scrapers->page_count, sizeof(*parsed), by_agent_time);
    for (size_t i = 0; i < scrapers->page_count; i++) {
        parsed[i]->previous = earlier;
        earlier = parsed[i];
    }
    *answer_count += scrapers->answer_count;
    return earlier;
}
