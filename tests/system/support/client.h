/* HTTP clients of an agent, well and badly behaved. Their sockets close when the test ends. */
#pragma once

#include "agent.h"

/* Connects from 127.0.0.`host`, with a small receive buffer, and sends `text`. */
int client_open(const struct agent *agent, uint8_t host, const char *text);
/* Whether the agent has closed the connection, however much is still unread. */
bool client_is_dropped(int client);

/* Starts an agent that may serve at any address, and returns the URL that it announces. */
const char *client_start_agent(const char *const *options);

/* What curl prints. It uses no proxy and no settings of the user's. */
const char *client_curl_with(int status, const char *const *options);
#define curl(status, ...) client_curl_with(status, WORDS(__VA_ARGS__))
