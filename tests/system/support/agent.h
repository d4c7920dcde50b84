/* A pmu-agent on a free loopback port. */
#pragma once

#include <stdint.h>

#include "command.h"
#include "metrics.h"
#include "worker.h"

struct agent {
    struct command *command; /* the collector */
    uint16_t port;
    const struct metrics *last_scrape;
};

/* Starts with exact accounting, no socket, no least age and room for every series. The options
 * given come after those, and so win. Returns once it is serving. */
struct agent *agent_start_with(const char *const *options, void (*prepare)(void));
#define agent_start(...)                                                                           \
    agent_start_with((const char *const[]){__VA_ARGS__ __VA_OPT__(, ) nullptr}, nullptr)

/* Names a control socket of the test's own. */
const char *socket_option(void);

pid_t agent_http_pid(const struct agent *agent);

/* Sends `request` as it is, and returns all that comes back before the agent closes. */
const char *agent_request(const struct agent *agent, const char *request);

/* May be answered from a drain that is up to 250 ms old. */
const struct metrics *agent_scrape_now(struct agent *agent);
/* Holds all that happened before the call. */
const struct metrics *agent_scrape(struct agent *agent);
/* Scrapes, lets the worker take a step, and scrapes again. */
struct span agent_watch_step(struct agent *agent, struct worker *worker);
