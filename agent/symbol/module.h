/* A module is something that holds code: a file, the vDSO, the kernel, or what a JIT wrote. */
#pragma once

#include <sys/types.h>

#include "base/hash.h"
#include "symbol/elf_file.h"
#include "symbol/names.h"

enum module_kind {
    MODULE_FILE, /* its offsets, and the vDSO's, are from the start of the file */
    MODULE_VDSO,
    MODULE_KERNEL, /* its offsets, and a JIT's, are addresses */
    MODULE_JIT,
};

/* Executable memory, as the kernel describes it. */
struct mapped_file {
    uint64_t start, end, offset;
    uint64_t device, inode, generation;
    const char *path;
    uint64_t wall_ns; /* a time when it was mapped */
};

struct module {
    enum module_kind kind;
    char *path; /* untrusted */
    uint64_t inode;
    int fd; /* held, since the file may be deleted or its mount namespace may end */
    struct timespec modified;
    struct elf_file elf;
    struct {
        int directory;
        pid_t pid; /* as the process knows it */
        uid_t owner;
    } jit;
    bool loaded;
    struct symbol_table symbols;
    struct module *next;
    char *key;
    UT_hash_handle hh;
};

struct modules {
    struct module *all, *files, *kernel;
};

void modules_destroy(struct modules *modules);
struct module *modules_kernel(struct modules *modules);
/* NULL for anonymous memory. */
struct module *modules_file(struct modules *modules, const struct mapped_file *file);
/* A new one, for the perf-PID.map of that process. */
struct module *modules_add_jit(struct modules *modules, pid_t pid);

/* Gets hold of the file and its debug file, while it can: through the process that maps it at
 * `start` to `end`, through that process's parent, or by its path. */
void module_hold(struct module *module, pid_t pid, pid_t parent, uint64_t start, uint64_t end,
                 uint64_t wall_ns);

/* Reads the symbols now, unless they have been read. */
void module_load(struct module *module);
const struct symbol *module_find(struct module *module, uint64_t offset);
