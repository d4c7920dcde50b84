/* Work of a known size. Shared with the static `workload` program, so it needs only libc. */
#pragma once

#include <stdint.h>

/* Runs that many user instructions, and a few to call and return. Exact on arm64 and x86-64. */
void load_instructions(uint64_t count);

/* Takes that many minor faults. */
void load_faults(uint64_t count);

/* Uses at least that much CPU time. It makes no system call, and so gives the kernel no occasion
 * to bring the thread's run time up to date. */
void load_spin_us(uint64_t microseconds);
