#pragma once

#include "account/cpu.h"

/* Flushes every CPU that has run anything, and sets each one's `asleep` and `flushed`. */
void flush_all(struct watched_cpu *cpus, size_t count, const struct cpu_context *context);
