/* What the kernel offers without us. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

struct open_events {
    int fds[64];
    uint32_t count;
};

/* For a task or, with -1, for the caller's CPU. */
void open_events(struct open_events *opened, const char *text, pid_t pid);
void close_events(struct open_events *opened);

/* A program that only reads the caller's CPU's counters at each switch. */
struct floor {
    struct floor_bpf *object;
    struct open_events events;
};

/* With NULL, an empty hook. */
struct floor floor_start(const char *events);
void floor_stop(struct floor *floor);
