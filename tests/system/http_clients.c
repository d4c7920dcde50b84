/* Slow and stuck clients, and the limits that they meet. */
#include <sys/resource.h>
#include <sys/socket.h>

#include "support/client.h"
#include "support/test.h"

#define HEALTH_REQUEST "GET /healthz HTTP/1.1\r\nHost: a\r\n\r\n"

constexpr int STATED_CONNECTIONS = 256;
constexpr int HOGS = 600;

/* Pipelined, so that the answers outgrow the socket's buffers. */
static const char *many_scrapes(void)
{
    const char *text = "";

    for (int i = 0; i < 100; i++)
        text = format("%sGET /metrics HTTP/1.1\r\nHost: a\r\n\r\n", text);
    return text;
}

static void await_health(int client)
{
    char answer[512] = "";

    for (size_t used = 0; !strstr(answer, "\r\n\r\nok\n");) {
        ssize_t size = recv(client, answer + used, sizeof(answer) - 1 - used, 0);

        check(size > 0, "the connection ended after \"%s\"", answer);
        used += (size_t)size;
    }
}

static int count_open(const int *clients)
{
    int open = 0;

    for (int i = 0; i < HOGS; i++)
        open += !client_is_dropped(clients[i]);
    return open;
}

static void check_hogs_starve_nobody(struct agent *agent, int room)
{
    const char *const stalls[] = {"", "GET /metr", HEALTH_REQUEST,
                                  "GET /metrics HTTP/1.1\r\nHost: a\r\n\r\n"};
    const struct metrics *before = agent_scrape_now(agent);
    int regular = client_open(agent, 3, HEALTH_REQUEST), hogs[HOGS];

    await_health(regular);
    for (size_t i = 0; i < HOGS; i++)
        hogs[i] = client_open(agent, 2, i == HOGS - 1 ? many_scrapes() : stalls[i % 4]);
    check_promises((struct span){before, agent_scrape(agent)});

    /* The oldest connection of all is still there, and the hogs' own address is served too. */
    check_call(send(regular, HEALTH_REQUEST, strlen(HEALTH_REQUEST), MSG_NOSIGNAL));
    await_health(regular);
    await_health(client_open(agent, 2, HEALTH_REQUEST));
    wait_until(count_open(hogs) < room, "%d connections stay open", count_open(hogs));
    check_range(count_open(hogs), room * 0.4, room);
}

SYSTEM_TEST(stuck_clients_starve_no_scraper, NEEDS_NOTHING)
{
    check_hogs_starve_nobody(agent_start(), STATED_CONNECTIONS);
}

static void allow_200_descriptors(void)
{
    check_call(setrlimit(RLIMIT_NOFILE, &(struct rlimit){200, 200}));
}

SYSTEM_TEST(stuck_clients_cannot_use_up_the_descriptors, NEEDS_NOTHING)
{
    check_hogs_starve_nobody(agent_start_with(WORDS("--cpus=0"), allow_200_descriptors), 100);
}

SYSTEM_TEST(each_phase_of_a_connection_has_its_time_limit, NEEDS_GUEST)
{
    suite_allow_seconds(200);
    override_setting("/proc/sys/net/ipv4/tcp_wmem", "4096 4096 4096");

    struct agent *agent = agent_start("--interval=1m");
    const struct {
        int client, seconds;
        bool trickles;
    } cases[] = {
        {client_open(agent, 1, ""), 10, false},
        {client_open(agent, 1, "GET /"), 10, true},
        {client_open(agent, 1, many_scrapes()), 30, false},
        {client_open(agent, 1, HEALTH_REQUEST), 90, false},
        {client_open(agent, 1, HEALTH_REQUEST "GET /"), 90, true},
    };
    uint64_t opened_ns = clock_now_ns();

    for (int second = 0; second < 94;
         second = (int)((clock_now_ns() - opened_ns) / NS_PER_SECOND)) {
        for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
            bool dropped = client_is_dropped(cases[i].client);

            check(dropped ? second >= cases[i].seconds - 1 : second <= cases[i].seconds + 2,
                  "connection %zu is %s after %d s", i, dropped ? "closed" : "open", second);
            if (cases[i].trickles)
                send(cases[i].client, "a", 1, MSG_NOSIGNAL);
        }
        sleep_ms(500);
    }
}
