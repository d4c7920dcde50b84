/* The HTTP server. It runs in a process without privilege, and gets its pages over the channel. */
#pragma once

#include "http/secrets.h"

/* Serves until the collector goes. */
int http_serve(int listener, int channel, const struct secrets *secrets, struct error *error);
