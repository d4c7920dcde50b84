/* Scrapes that a guest recorded with guest-load, served again on loopback. */
#pragma once

#include "../system/support/test.h"

constexpr int REPLAY_FRAMES = 5;

struct replay {
    uint16_t port;
    int *frame;       /* the one being served; the test moves it on */
    struct span span; /* from the first to the last */
};

/* `name` is the one in the recording's marker lines. */
struct replay *replay_start(const char *name);

/* Serves the same text for ever. Returns the port. */
uint16_t serve_text(const char *text);

/* The same, of whichever text the shared `chosen` names. */
uint16_t serve_one_of(const char *const *texts, const volatile int *chosen);

/* A loopback port for a server that cannot say which one it picked. */
uint16_t free_port(void);
