/* Processes or threads that pass a byte round through pipes, on the caller's CPU. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

struct ring {
    unsigned size;
    int start, finish;
    pid_t partner; /* holds every member but the caller */
};

struct ring ring_start(unsigned size);

/* Nanoseconds per switch: the median of laps that start `pace_ns` apart or, if that is 0, of
 * batches of laps with no pause. */
double ring_time(const struct ring *ring, unsigned milliseconds, uint64_t pace_ns);
