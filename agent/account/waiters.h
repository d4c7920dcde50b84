/* The tasks that are waiting for a CPU during a drain. Each gets a record of its wait so far, of
 * which thread_settle gives out what is new. */
#pragma once

#include "account/cpu.h"

struct waiter {
    struct task_record record;
    struct watched_cpu *cpu;
};

struct waiters {
    uint64_t started_ns; /* when the counting began */
    VECTOR(struct waiter) found;
};

/* On the CPUs that have just been flushed. */
void waiters_find(struct waiters *waiters, struct watched_cpu *cpus, size_t cpu_count,
                  const struct programs *programs);
