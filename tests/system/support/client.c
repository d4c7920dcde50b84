#include "client.h"

#include <netinet/in.h>
#include <poll.h>
#include <string.h>

#include "check.h"
#include "sandbox.h"

int client_open(const struct agent *agent, uint8_t host, const char *text)
{
    struct sockaddr_in from = {.sin_family = AF_INET,
                               .sin_addr = {htonl(INADDR_LOOPBACK - 1 + host)}};
    struct sockaddr_in to = {.sin_family = AF_INET,
                             .sin_port = htons(agent->port),
                             .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = sandbox_keep_fd(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));

    check_call(setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &(int){2048}, sizeof(int)));
    check_call(bind(fd, (struct sockaddr *)&from, sizeof(from)));
    check_call(connect(fd, (struct sockaddr *)&to, sizeof(to)));
    /* The agent may have hung up already, which is for the caller to judge. */
    send(fd, text, strlen(text), MSG_NOSIGNAL);
    return fd;
}

bool client_is_dropped(int client)
{
    return check_call(poll(&(struct pollfd){client, POLLRDHUP, 0}, 1, 0)) > 0;
}

const char *client_start_agent(const char *const *options)
{
    struct command *agent = command_start(
        words_join(WORDS("pmu-agent", "--listen=127.0.0.1:0", "--socket=none"), options), nullptr);

    wait_until(strstr(command_errors(agent), "/metrics\n") || command_has_ended(agent),
               "the agent is not serving:\n%s", command_errors(agent));

    const char *url = strstr(command_errors(agent), "serving ");

    check(url, "the agent ended:\n%s", command_errors(agent));
    url += strlen("serving ");
    return format("%.*s", (int)(strstr(url, "/metrics\n") - url), url);
}

const char *client_curl_with(int status, const char *const *options)
{
    const char *const *usual = WORDS("curl", "--disable", "--silent", "--show-error", "--noproxy",
                                     "*", "--max-time", "30");

    return command_output(
        command_expect(command_start(words_join(usual, options), nullptr), status));
}
