/* Many processes that sleep until told to run for a moment. */
#pragma once

#include "../../system/support/test.h"

struct crowd {
    struct worker *parent;
    unsigned processes, threads_each, names, cgroups;
};

/* Returns once all are asleep. */
void crowd_start(struct crowd *crowd);

/* Every thread runs once. */
void crowd_stir(const struct crowd *crowd);
