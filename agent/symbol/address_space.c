#include "symbol/address_space.h"

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/sysmacros.h>

#include "base/cleanup.h"
#include "base/clock.h"

static void process_free(struct address_space *space)
{
    free(space->mappings);
    free(space);
}

void address_spaces_destroy(struct address_spaces *spaces)
{
    hash_destroy(spaces->by_pid, process_free);
    modules_destroy(&spaces->modules);
}

static struct address_space *get(struct address_spaces *spaces, pid_t pid)
{
    struct address_space *space;

    HASH_FIND_INT(spaces->by_pid, &pid, space);
    if (!space) {
        space = memory_new(1, sizeof(*space));
        space->pid = pid;
        HASH_ADD_INT(spaces->by_pid, pid, space);
    }
    return space;
}

/* The first mapping that ends after the address. */
static size_t search(const struct address_space *space, uint64_t address)
{
    size_t low = 0;

    for (size_t high = space->count; low < high;) {
        size_t middle = (low + high) / 2;

        if (space->mappings[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void hold(const struct address_space *space, const struct mapping *mapping)
{
    if (mapping->module)
        module_hold(mapping->module, space->pid, space->parent, mapping->start, mapping->end,
                    mapping->wall_ns);
}

/* The kernel reports no unmapping, so a new mapping cuts away whatever it covers. */
bool address_spaces_map(struct address_spaces *spaces, pid_t pid, const struct mapped_file *file)
{
    struct address_space *space = get(spaces, pid);
    const struct mapping added = {file->start, file->end, file->offset, file->wall_ns,
                                  modules_file(&spaces->modules, file)};
    size_t first = search(space, added.start), after = first, count = 0;
    struct mapping pieces[3];
    bool replaced = false;

    for (; after < space->count && space->mappings[after].start < added.end; after++)
        replaced |= space->mappings[after].module != added.module;
    if (after > first && space->mappings[first].start < added.start) {
        pieces[count] = space->mappings[first];
        pieces[count++].end = added.start;
    }
    pieces[count++] = added;
    if (after > first && space->mappings[after - 1].end > added.end) {
        pieces[count] = space->mappings[after - 1];
        pieces[count].offset += added.end - pieces[count].start;
        pieces[count++].start = added.end;
    }
    space->mappings =
        memory_grow(space->mappings, &space->capacity, space->count + count, sizeof(added));
    memmove(space->mappings + first + count, space->mappings + after,
            (space->count - after) * sizeof(added));
    memcpy(space->mappings + first, pieces, count * sizeof(added));
    space->count += count - (after - first);
    if (space->wanted)
        hold(space, &added);
    return replaced && space->wanted;
}

/* False if there is no line at all. */
static bool read_maps(struct address_spaces *spaces, pid_t pid, const char *path)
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
        address_spaces_map(spaces, pid, &file);
    }
    return file.end; // NOLINT(clang-analyzer-unix.Malloc): it does not see the cleanup
}

void address_spaces_read(struct address_spaces *spaces, pid_t pid)
{
    CLEANUP(globfree) glob_t threads = {};
    char path[40];

    get(spaces, pid)->complete = true;
    snprintf(path, sizeof(path), "/proc/%d/maps", pid);
    if (read_maps(spaces, pid, path))
        return;

    /* The first thread may have exited before the others. */
    snprintf(path, sizeof(path), "/proc/%d/task/*/maps", pid);
    if (glob(path, GLOB_NOSORT, nullptr, &threads) != 0)
        address_spaces_exit(spaces, pid);
    for (size_t i = 0; i < threads.gl_pathc; i++)
        if (read_maps(spaces, pid, threads.gl_pathv[i]))
            return;
}

void address_spaces_exec(struct address_spaces *spaces, pid_t pid)
{
    struct address_space *space = get(spaces, pid);

    space->count = 0;
    space->jit = nullptr;
    space->complete = true;
    space->wanted = false;
    space->state = PROCESS_RUNNING;
}

void address_spaces_fork(struct address_spaces *spaces, pid_t parent, pid_t child)
{
    const struct address_space *from = get(spaces, parent);
    struct address_space *to = get(spaces, child);

    address_spaces_exec(spaces, child);
    to->parent = parent;
    to->complete = from->complete;
    to->mappings = memory_grow(to->mappings, &to->capacity, from->count, sizeof(*to->mappings));
    for (; to->count < from->count; to->count++)
        to->mappings[to->count] = from->mappings[to->count];
}

void address_spaces_exit(struct address_spaces *spaces, pid_t pid)
{
    get(spaces, pid)->state = PROCESS_LEADER_EXITED;
}

void address_spaces_doubt(struct address_spaces *spaces)
{
    for (struct address_space *space = spaces->by_pid; space; space = space->hh.next)
        space->complete = false;
}

void address_spaces_sweep(struct address_spaces *spaces)
{
    struct address_space *space, *next;

    HASH_ITER (hh, spaces->by_pid, space, next) {
        if (space->state == PROCESS_GONE) {
            HASH_DEL(spaces->by_pid, space); // NOLINT(clang-analyzer-unix.Malloc)
            process_free(space);
        } else if (space->state == PROCESS_LEADER_EXITED && kill(space->pid, 0) < 0 &&
                   errno == ESRCH) {
            space->state = PROCESS_GONE;
        }
    }
}

struct code_address address_spaces_resolve(struct address_spaces *spaces, pid_t pid,
                                           uint64_t address)
{
    struct address_space *space = get(spaces, pid);

    if (!space->complete)
        address_spaces_read(spaces, pid);
    for (size_t i = 0; !space->wanted && i < space->count; i++)
        hold(space, &space->mappings[i]);
    space->wanted = true;

    size_t index = search(space, address);

    if (index == space->count || space->mappings[index].start > address)
        return (struct code_address){};

    const struct mapping *mapping = &space->mappings[index];
    struct module *module = mapping->module;

    /* Some JITs write to a file in memory, so as to map it twice. */
    if (!module || (module->kind == MODULE_FILE && module->fd >= 0 && !module->elf.elf &&
                    !module->elf.too_large)) {
        if (!space->jit)
            space->jit = modules_add_jit(&spaces->modules, pid);
        return (struct code_address){space->jit, address};
    }
    module_load(module); /* before it can be overwritten */
    return (struct code_address){module, address - mapping->start + mapping->offset};
}
