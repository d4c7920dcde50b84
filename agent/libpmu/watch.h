/* The signal handler, and its list of what to do on each thread. It takes no lock, so no thread
 * waits for another, and a fork can come at any time. */
#pragma once

#include <stdint.h>

struct watch;

typedef void watch_handler(void *subject, void *ucontext);

int watch_check_signal(uint64_t signal);

/* From now on, every `signal` that reaches the calling thread runs `handler`. Signals merge while
 * pending, so the handler has to find out for itself whether anything happened. */
int watch_add(struct watch **added, int signal, watch_handler *handler, void *subject);

/* From any thread. Waits for a running handler, unless `forked`: then its thread is not here. */
void watch_remove(struct watch *watch, bool forked);
