/* What code each process has at which address, kept current as processes fork, exec and exit. */
#pragma once

#include "symbol/module.h"

struct mapping {
    uint64_t start, end, offset, wall_ns;
    struct module *module; /* NULL for anonymous memory */
};

struct address_space {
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

struct address_spaces {
    struct address_space *by_pid;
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

void address_spaces_destroy(struct address_spaces *spaces);

/* Reads a running process's mappings from /proc. */
void address_spaces_read(struct address_spaces *spaces, pid_t pid);

/* What the kernel reports, in the order in which it happened. address_spaces_map says whether the
 * new code took the place of other code. */
bool address_spaces_map(struct address_spaces *spaces, pid_t pid, const struct mapped_file *file);
void address_spaces_fork(struct address_spaces *spaces, pid_t parent, pid_t child);
void address_spaces_exec(struct address_spaces *spaces, pid_t pid);
void address_spaces_exit(struct address_spaces *spaces, pid_t pid);
/* Some of those reports were lost. */
void address_spaces_doubt(struct address_spaces *spaces);
/* Forgets the processes that had gone by the previous call. */
void address_spaces_sweep(struct address_spaces *spaces);

/* For a user address. */
struct code_address address_spaces_resolve(struct address_spaces *spaces, pid_t pid,
                                           uint64_t address);
