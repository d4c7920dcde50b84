#include "break/report.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/json.h"
#include "base/memory.h"
#include "symbol/address_space.h"

struct place {
    uint64_t address;
    char *function, *module; /* NULL if unknown */
    uint64_t offset;         /* in the function */
};

struct backtrace {
    struct place *places;
    size_t count;
};

static void backtrace_destroy(struct backtrace *backtrace)
{
    for (size_t i = 0; i < backtrace->count; i++) {
        free(backtrace->places[i].function);
        free(backtrace->places[i].module);
    }
    free(backtrace->places);
}

/* A return address is after its call, and so may be in the next function. */
static struct place name_place(struct address_spaces *spaces, pid_t pid, uint64_t address,
                               bool is_return)
{
    uint64_t inside = address - is_return;
    struct code_address code = is_kernel_address(address)
                                   ? (struct code_address){modules_kernel(&spaces->modules), inside}
                                   : address_spaces_resolve(spaces, pid, inside);
    const struct symbol *symbol = code.module ? module_find(code.module, code.offset) : nullptr;

    return (struct place){
        .address = address,
        .function = symbol ? name_of_symbol(symbol) : nullptr,
        .module = code.module ? name_clean(code.module->path) : nullptr,
        .offset = symbol ? code.offset + is_return - symbol->start : 0,
    };
}

static struct backtrace name_stack(const struct trap_sample *sample, pid_t pid)
{
    CLEANUP(address_spaces_destroy) struct address_spaces spaces = {};
    struct backtrace backtrace = {memory_new(sample->depth + 1, sizeof(struct place)), 0};
    bool is_return = false;

    for (uint64_t i = 0; i < sample->depth; i++) {
        if (sample->stack[i] >= PERF_CONTEXT_MAX) {
            is_return = false;
            continue;
        }

        struct place place = name_place(&spaces, pid, sample->stack[i], is_return);

        /* Code without frame pointers leads the walk out of all code. */
        if (!place.module && backtrace.count > 0)
            break;
        backtrace.places[backtrace.count++] = place;
        is_return = true;
    }
    if (backtrace.count == 0)
        backtrace.places[backtrace.count++] = name_place(&spaces, pid, sample->address, false);
    return backtrace;
}

static void print_text(const struct stop *stop, const char *comm, const struct backtrace *backtrace)
{
    pid_t pid = stop->target.pid;

    printf("Thread %d (%s) of process %d reached %" PRIu64 " %s in:\n", stop->target.tid, comm, pid,
           stop->sample->count, stop->event);
    for (size_t i = 0; i < backtrace->count; i++) {
        const struct place *place = &backtrace->places[i];

        printf("  #%-2zu 0x%016" PRIx64 "  %s", i, place->address, place->function ?: "?");
        if (place->function)
            printf("+%#" PRIx64, place->offset);
        printf("  %s\n", place->module ?: "?");
    }
    printf("It is stopped, at %" PRIu64 ".\n", stop->final_count);
    printf("Debug it with `gdb -p %d`, or let it run on with `kill -CONT %d`.\n", pid, pid);
}

static void print_json(const struct stop *stop, const char *comm, const struct backtrace *backtrace)
{
    CLEANUP(json_object_putp) json_object *root = json_object_new_object();

    json_add_number(root, "pid", stop->target.pid);
    json_add_number(root, "tid", stop->target.tid);
    json_add_text(root, "comm", comm);
    json_add_text(root, "event", stop->event);
    json_add_number(root, "count", (int64_t)stop->sample->count);
    json_add_number(root, "stopped_at", (int64_t)stop->final_count);

    json_object *stack = json_add_array(root, "stack");

    for (size_t i = 0; i < backtrace->count; i++) {
        const struct place *place = &backtrace->places[i];
        json_object *frame = json_add_item(stack);

        json_add_hex(frame, "address", place->address);
        json_add_text(frame, "function", place->function);
        json_add_number(frame, "offset", place->function ? (int64_t)place->offset : -1);
        json_add_text(frame, "module", place->module);
    }
    json_print_line(stdout, root);
}

void stop_print(const struct stop *stop, bool json)
{
    CLEANUP(backtrace_destroy)
    struct backtrace backtrace = name_stack(stop->sample, stop->target.pid);
    char raw[32];

    file_read(raw, sizeof(raw), "/proc/%d/comm", stop->target.tid);

    CLEANUP(freep) char *comm = name_clean(raw);

    (json ? print_json : print_text)(stop, comm, &backtrace);
}
