/* What code each process has at which address, kept current as processes fork, exec and exit. */
#pragma once

#include "symbol/module.h"

struct mapping {
    uint64_t start, end, offset, wall_ns;
    struct module *module; /* NULL for anonymous memory */
};

struct process {
    pid_t pid, parent;
    struct mapping *mappings; /* by address */
    size_t count, capacity;
    struct module *jit;
    bool complete; /* every mapping is known */
    bool wanted;   /* its files are held */
    enum {
        PROCESS_RUNNING,
        PROCESS_LEADER_EXITED,
        PROCESS_GONE,
    } state;
    UT_hash_handle hh;
};

struct processes {
    struct process *table;
    struct modules modules;
};

struct code_address {
    struct module *module; /* NULL if no code is known there */
    uint64_t offset;
};

/* On x86-64 and arm64 alike. */
static inline bool is_kernel_address(uint64_t address)
{
    return address >> 63;
}

void processes_destroy(struct processes *processes);

/* Reads a running process's mappings from /proc. */
void processes_read(struct processes *processes, pid_t pid);

/* What the kernel reports, in the order in which it happened. processes_map says whether the new
 * code took the place of other code. */
bool processes_map(struct processes *processes, pid_t pid, const struct mapped_file *file);
void processes_fork(struct processes *processes, pid_t parent, pid_t child);
void processes_exec(struct processes *processes, pid_t pid);
void processes_exit(struct processes *processes, pid_t pid);
/* Some of those reports were lost. */
void processes_doubt(struct processes *processes);
/* Forgets the processes that had gone by the previous call. */
void processes_sweep(struct processes *processes);

/* For a user address. */
struct code_address processes_resolve(struct processes *processes, pid_t pid, uint64_t address);
