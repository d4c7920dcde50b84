/* Saying where a thread stopped. */
#pragma once

#include "break/target.h"
#include "break/trap.h"

struct stop {
    struct target target;
    const char *event;
    const struct trap_sample *sample;
    uint64_t final_count; /* once the thread had stopped */
};

void stop_print(const struct stop *stop, bool json);
