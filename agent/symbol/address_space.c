#include "symbol/address_space.h"

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/sysmacros.h>

#include "base/cleanup.h"
#include "base/clock.h"

static void process_free(struct process *process)
{
    free(process->mappings);
    free(process);
}

void processes_destroy(struct processes *processes)
{
    hash_destroy(processes->table, process_free);
    modules_destroy(&processes->modules);
}

static struct process *get(struct processes *processes, pid_t pid)
{
    struct process *process;

    HASH_FIND_INT(processes->table, &pid, process);
    if (!process) {
        process = memory_new(1, sizeof(*process));
        process->pid = pid;
        HASH_ADD_INT(processes->table, pid, process);
    }
    return process;
}

/* The first mapping that ends after the address. */
static size_t search(const struct process *process, uint64_t address)
{
    size_t low = 0;

    for (size_t high = process->count; low < high;) {
        size_t middle = (low + high) / 2;

        if (process->mappings[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void hold(const struct process *process, const struct mapping *mapping)
{
    if (mapping->module)
        module_hold(mapping->module, process->pid, process->parent, mapping->start, mapping->end,
                    mapping->wall_ns);
}

/* The kernel reports no unmapping, so a new mapping cuts away whatever it covers. */
bool processes_map(struct processes *processes, pid_t pid, const struct mapped_file *file)
{
    struct process *process = get(processes, pid);
    const struct mapping added = {file->start, file->end, file->offset, file->wall_ns,
                                  modules_file(&processes->modules, file)};
    size_t first = search(process, added.start), after = first, count = 0;
    struct mapping pieces[3];
    bool replaced = false;

    for (; after < process->count && process->mappings[after].start < added.end; after++)
        replaced |= process->mappings[after].module != added.module;
    if (after > first && process->mappings[first].start < added.start) {
        pieces[count] = process->mappings[first];
        pieces[count++].end = added.start;
    }
    pieces[count++] = added;
    if (after > first && process->mappings[after - 1].end > added.end) {
        pieces[count] = process->mappings[after - 1];
        pieces[count].offset += added.end - pieces[count].start;
        pieces[count++].start = added.end;
    }
    process->mappings =
        memory_grow(process->mappings, &process->capacity, process->count + count, sizeof(added));
    memmove(process->mappings + first + count, process->mappings + after,
            (process->count - after) * sizeof(added));
    memcpy(process->mappings + first, pieces, count * sizeof(added));
    process->count += count - (after - first);
    if (process->wanted)
        hold(process, &added);
    return replaced && process->wanted;
}

/* False if there is no line at all. */
static bool read_maps(struct processes *processes, pid_t pid, const char *path)
{
    struct mapped_file file = {.wall_ns = clock_read_ns(CLOCK_REALTIME)};
    CLEANUP(fclosep) FILE *maps = fopen(path, "re");
    CLEANUP(freep) char *line = nullptr;
    size_t capacity = 0;

    while (maps && getline(&line, &capacity, maps) > 0) {
        unsigned major, minor;
        int name_at = 0;

        *strchrnul(line, '\n') = '\0';
        if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %*c%*cx%*c %" SCNx64 " %x:%x %" SCNu64 " %n",
                   &file.start, &file.end, &file.offset, &major, &minor, &file.inode, &name_at) < 6)
            continue;
        file.device = makedev(major, minor);
        file.path = line + name_at;
        processes_map(processes, pid, &file);
    }
    return file.end; // NOLINT(clang-analyzer-unix.Malloc): it does not see the cleanup
}

void processes_read(struct processes *processes, pid_t pid)
{
    CLEANUP(globfree) glob_t threads = {};
    char path[40];

    get(processes, pid)->complete = true;
    snprintf(path, sizeof(path), "/proc/%d/maps", pid);
    if (read_maps(processes, pid, path))
        return;

    /* The first thread may have exited before the others. */
    snprintf(path, sizeof(path), "/proc/%d/task/*/maps", pid);
    if (glob(path, GLOB_NOSORT, nullptr, &threads) != 0)
        processes_exit(processes, pid);
    for (size_t i = 0; i < threads.gl_pathc; i++)
        if (read_maps(processes, pid, threads.gl_pathv[i]))
            return;
}

void processes_exec(struct processes *processes, pid_t pid)
{
    struct process *process = get(processes, pid);

    process->count = 0;
    process->jit = nullptr;
    process->complete = true;
    process->wanted = false;
    process->state = PROCESS_RUNNING;
}

void processes_fork(struct processes *processes, pid_t parent, pid_t child)
{
    const struct process *from = get(processes, parent);
    struct process *to = get(processes, child);

    processes_exec(processes, child);
    to->parent = parent;
    to->complete = from->complete;
    to->mappings = memory_grow(to->mappings, &to->capacity, from->count, sizeof(*to->mappings));
    for (; to->count < from->count; to->count++)
        to->mappings[to->count] = from->mappings[to->count];
}

void processes_exit(struct processes *processes, pid_t pid)
{
    get(processes, pid)->state = PROCESS_LEADER_EXITED;
}

void processes_doubt(struct processes *processes)
{
    for (struct process *process = processes->table; process; process = process->hh.next)
        process->complete = false;
}

void processes_sweep(struct processes *processes)
{
    struct process *process, *next;

    HASH_ITER (hh, processes->table, process, next) {
        if (process->state == PROCESS_GONE) {
            HASH_DEL(processes->table, process); // NOLINT(clang-analyzer-unix.Malloc)
            process_free(process);
        } else if (process->state == PROCESS_LEADER_EXITED && kill(process->pid, 0) < 0 &&
                   errno == ESRCH) {
            process->state = PROCESS_GONE;
        }
    }
}

struct code_address processes_resolve(struct processes *processes, pid_t pid, uint64_t address)
{
    struct process *process = get(processes, pid);

    if (!process->complete)
        processes_read(processes, pid);
    for (size_t i = 0; !process->wanted && i < process->count; i++)
        hold(process, &process->mappings[i]);
    process->wanted = true;

    size_t index = search(process, address);

    if (index == process->count || process->mappings[index].start > address)
        return (struct code_address){};

    const struct mapping *mapping = &process->mappings[index];
    struct module *module = mapping->module;

    /* Some JITs write to a file in memory, so as to map it twice. */
    if (!module || (module->kind == MODULE_FILE && module->fd >= 0 && !module->elf.elf &&
                    !module->elf.too_large)) {
        if (!process->jit)
            process->jit = modules_add_jit(&processes->modules, pid);
        return (struct code_address){process->jit, address};
    }
    module_load(module); /* before it can be overwritten */
    return (struct code_address){module, address - mapping->start + mapping->offset};
}
