/* The HTTP server. It runs in a process without privilege, and gets its pages over the channel. */
#pragma once

#include "base/error.h"

/* Serves until the collector goes. */
int http_serve(int listener, int channel, struct error *error);
