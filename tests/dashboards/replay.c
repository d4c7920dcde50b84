#include "replay.h"

#include <netinet/in.h>
#include <sys/socket.h>

static int listen_on_loopback(uint16_t *port)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = check_call(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));

    check_call(bind(fd, (struct sockaddr *)&address, sizeof(address)));
    check_call(getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof(address)}));
    check_call(listen(fd, SOMAXCONN));
    *port = ntohs(address.sin_port);
    return fd;
}

uint16_t free_port(void)
{
    uint16_t port;

    close(listen_on_loopback(&port));
    return port;
}

static void answer(int fd, const char *text)
{
    CLEANUP(fclosep) FILE *request = fdopen(fd, "r");
    char line[1024];

    while (fgets(line, sizeof(line), request) && strcmp(line, "\r\n") != 0)
        continue;
    dprintf(fd, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: %zu\r\n\r\n%s",
            strlen(text), text);
}

uint16_t serve_one_of(const char *const *texts, const volatile int *chosen)
{
    uint16_t port;
    CLEANUP(closep) int listener = listen_on_loopback(&port);

    if (sandbox_fork() > 0)
        return port;
    signal(SIGPIPE, SIG_IGN);
    for (;;) {
        int fd = check_call(accept(listener, nullptr, nullptr));

        answer(fd, texts[*chosen]);
    }
}

uint16_t serve_text(const char *text)
{
    return serve_one_of(&text, &(int){});
}

struct replay *replay_start(const char *name)
{
    struct replay *replay = sandbox_alloc(sizeof(*replay));
    const char *marker = format("--- %s\n", name), *frames[REPLAY_FRAMES];
    const char *path = getenv("GUEST_SCRAPES");

    check(path, "GUEST_SCRAPES is not set; run make test-dashboards");

    const char *rest = read_text(path);

    for (int i = 0; i < REPLAY_FRAMES; i++) {
        const char *start = strstr(rest, marker);

        check(start && (rest = strstr(start, "--- end\n")), "%s lacks scrape %d of %s", path, i,
              name);
        start += strlen(marker);
        frames[i] = format("%.*s", (int)(rest - start), start);

        struct metrics *parsed = metrics_parse(frames[i]);

        parsed->previous = replay->span.after;
        replay->span = (struct span){replay->span.before ?: parsed, parsed};
    }
    replay->frame = sandbox_share(sizeof(*replay->frame));
    replay->port = serve_one_of(frames, replay->frame);
    return replay;
}
