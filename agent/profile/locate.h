/* What one address in a living process is. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* The texts are safe to print, and empty where unknown. */
struct location {
    char function[1024]; /* demangled */
    char file[4096];     /* as the process sees it; or [kernel], [vdso], [jit] */
    uint64_t offset;     /* into the function or, if that is unknown, into the file */
};

/* `pid` may be a thread's id, and `address` the kernel's. */
void locate_address(struct location *location, pid_t pid, uint64_t address);
