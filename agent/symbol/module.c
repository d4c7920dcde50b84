#include "symbol/module.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "symbol/root.h"

#define DELETED " (deleted)"

static struct module *add(struct modules *modules, enum module_kind kind, const char *path)
{
    struct module *module = memory_new(1, sizeof(*module));

    module->kind = kind;
    module->path = memory_copy_string(path);
    if (text_ends_with(path, DELETED))
        module->path[strlen(path) - strlen(DELETED)] = '\0';
    module->fd = module->jit.directory = -1;
    LL_PREPEND(modules->all, module);
    return module;
}

void modules_destroy(struct modules *modules)
{
    HASH_CLEAR(hh, modules->files);
    for (struct module *module; (module = modules->all); free(module)) {
        modules->all = module->next;
        symbol_table_destroy(&module->symbols);
        elf_file_close(&module->elf);
        closep(&module->fd);
        closep(&module->jit.directory);
        free(module->path);
        free(module->key);
    }
    modules->kernel = nullptr;
}

struct module *modules_kernel(struct modules *modules)
{
    if (!modules->kernel)
        modules->kernel = add(modules, MODULE_KERNEL, "[kernel]");
    return modules->kernel;
}

static bool was_rewritten(const struct module *module)
{
    struct stat status;

    return module->fd >= 0 && fstat(module->fd, &status) == 0 &&
           (status.st_mtim.tv_sec != module->modified.tv_sec ||
            status.st_mtim.tv_nsec != module->modified.tv_nsec);
}

struct module *modules_file(struct modules *modules, const struct mapped_file *file)
{
    /* A 32-bit process has another vDSO. */
    bool vdso = strcmp(file->path, "[vdso]") == 0 && file->start > UINT32_MAX;
    char key[PATH_MAX + 64];
    struct module *module;

    if (!vdso && !file->inode)
        return nullptr;
    snprintf(key, sizeof(key), "%" PRIx64 " %" PRIx64 " %" PRIx64 " %s", file->device, file->inode,
             file->generation, file->path);
    HASH_FIND_STR(modules->files, key, module);
    if (module && !was_rewritten(module))
        return module;
    if (module)
        HASH_DEL(modules->files, module);
    module = add(modules, vdso ? MODULE_VDSO : MODULE_FILE, file->path);
    module->inode = file->inode;
    module->key = memory_copy_string(key);
    HASH_ADD_STR(modules->files, key, module);
    return module;
}

/* Anyone can write to /tmp, so the map must belong to the process's user or to root, and be no
 * link to some other file of theirs. */
static void open_jit_map(struct module *module)
{
    char name[32];

    snprintf(name, sizeof(name), "perf-%d.map", module->jit.pid);

    CLEANUP(closep) int fd = root_read(root_find_entry(module->jit.directory, name));
    struct stat status;

    if (fd >= 0 && fstat(fd, &status) == 0 && status.st_nlink <= 1 &&
        (status.st_uid == module->jit.owner || status.st_uid == 0)) {
        closep(&module->fd);
        module->fd = take_fd(&fd);
    }
}

struct module *modules_add_jit(struct modules *modules, pid_t pid)
{
    struct module *module = add(modules, MODULE_JIT, "[jit]");
    CLEANUP(closep) int root = root_open(pid);
    char status[8192], *line;

    module->jit.pid = pid;
    file_read(status, sizeof(status), "/proc/%d/status", pid);
    if ((line = strstr(status, "\nUid:")))
        module->jit.owner = (uid_t)strtoul(line + strlen("\nUid:"), nullptr, 10);
    if ((line = strstr(status, "\nNStgid:\t"))) {
        *strchrnul(line + 1, '\n') = '\0';
        module->jit.pid = (pid_t)strtol(strrchr(line, '\t'), nullptr, 10);
    }
    if (root < 0)
        root = root_open(0);
    module->jit.directory = root_find(root, "/tmp");
    open_jit_map(module);
    return module;
}

/* Overlays and btrfs give stat another device than the mapping has, and an overlay may number its
 * layers in the inode's upper half. */
static void adopt(struct module *module, int found, uint64_t unchanged_since_ns)
{
    CLEANUP(closep) int fd = root_read(found);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0 || (uint32_t)status.st_ino != (uint32_t)module->inode ||
        (uint64_t)status.st_ctim.tv_sec * NS_PER_SECOND + (uint64_t)status.st_ctim.tv_nsec >
            unchanged_since_ns)
        return;
    module->modified = status.st_mtim;
    module->fd = take_fd(&fd);
    elf_file_open(&module->elf, module->fd);
}

void module_hold(struct module *module, pid_t pid, pid_t parent, uint64_t start, uint64_t end,
                 uint64_t wall_ns)
{
    const pid_t viewers[] = {pid, parent, 0};
    char path[96];

    if (module->kind != MODULE_FILE || module->fd >= 0)
        return;
    snprintf(path, sizeof(path), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, start, end);
    adopt(module, open(path, O_PATH | O_CLOEXEC), UINT64_MAX);
    for (size_t i = 0; i < ARRAY_SIZE(viewers); i++) {
        CLEANUP(closep) int root = root_open(viewers[i]);

        /* A newer file may have both the name and the inode of the one that ran. */
        if (module->fd < 0)
            adopt(module, root_find(root, "%s", module->path), wall_ns);
        elf_file_find_debug(&module->elf, root, module->path);
    }
}

void module_load(struct module *module)
{
    if (module->loaded || (module->kind == MODULE_FILE && module->fd < 0))
        return;
    module->loaded = true;
    switch (module->kind) {
    case MODULE_VDSO:
        elf_file_open_vdso(&module->elf);
        [[fallthrough]];
    case MODULE_FILE:
        if (!was_rewritten(module))
            elf_file_read_symbols(&module->elf, &module->symbols);
        break;
    case MODULE_KERNEL:
        module->fd = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
        symbol_table_read_kallsyms(&module->symbols, module->fd);
        break;
    case MODULE_JIT:
        open_jit_map(module); /* some runtimes write it only as they exit */
        symbol_table_read_jit_map(&module->symbols, module->fd);
        break;
    }
}

const struct symbol *module_find(struct module *module, uint64_t offset)
{
    module_load(module);
    return symbol_table_find(&module->symbols, offset);
}
