#include "break/report.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/json.h"
#include "symbol/address_space.h"

/* A return address is after its call, and so may be in the next function. */
static json_object *describe_place(struct address_spaces *spaces, pid_t pid, uint64_t address,
                                   bool is_return)
{
    uint64_t inside = address - is_return;
    struct code_address code = is_kernel_address(address)
                                   ? (struct code_address){modules_kernel(&spaces->modules), inside}
                                   : address_spaces_resolve(spaces, pid, inside);
    const struct symbol *symbol = code.module ? module_find(code.module, code.offset) : nullptr;
    CLEANUP(freep) char *function = symbol ? name_of_symbol(symbol) : nullptr;
    CLEANUP(freep) char *module = code.module ? name_clean(code.module->path) : nullptr;
    json_object *place = json_object_new_object();

    json_add_hex(place, "address", address);
    json_add_text(place, "function", function);
    json_add_number(place, "offset",
                    symbol ? (int64_t)(code.offset + is_return - symbol->start) : -1);
    json_add_text(place, "module", module);
    return place;
}

static void describe_stack(json_object *stack, const struct trap_sample *sample, pid_t pid)
{
    CLEANUP(address_spaces_destroy) struct address_spaces spaces = {};
    bool is_return = false;

    for (uint64_t i = 0; i < sample->depth; i++) {
        if (sample->stack[i] >= PERF_CONTEXT_MAX) {
            is_return = false;
            continue;
        }

        CLEANUP(json_object_putp)
        json_object *place = describe_place(&spaces, pid, sample->stack[i], is_return);

        /* Code without frame pointers leads the walk out of all code. */
        if (!json_object_object_get(place, "module") && json_object_array_length(stack) > 0)
            break;
        json_object_array_add(stack, TAKE_PTR(place));
        is_return = true;
    }
    if (json_object_array_length(stack) == 0)
        json_object_array_add(stack, describe_place(&spaces, pid, sample->address, false));
}

static void print_text(const struct stop *stop, const char *comm, json_object *stack)
{
    pid_t pid = stop->target.pid;

    printf("Thread %d (%s) of process %d reached %" PRIu64 " %s in:\n", stop->target.tid, comm, pid,
           stop->sample->count, stop->event);
    for (size_t i = 0; i < json_object_array_length(stack); i++) {
        json_object *place = json_object_array_get_idx(stack, i);
        json_object *function = json_object_object_get(place, "function");

        printf("  #%-2zu 0x%016llx  %s", i, strtoull(json_get_text(place, "address"), nullptr, 16),
               json_object_get_string(function) ?: "?");
        if (function)
            printf("+%#" PRIx64, json_object_get_uint64(json_object_object_get(place, "offset")));
        printf("  %s\n", json_object_get_string(json_object_object_get(place, "module")) ?: "?");
    }
    printf("It is stopped, at %" PRIu64 ".\n", stop->final_count);
    printf("Debug it with `gdb -p %d`, or let it run on with `kill -CONT %d`.\n", pid, pid);
}

void stop_print(const struct stop *stop, bool json)
{
    char raw[32];

    file_read(raw, sizeof(raw), "/proc/%d/comm", stop->target.tid);

    CLEANUP(freep) char *comm = name_clean(raw);
    CLEANUP(json_object_putp) json_object *root = json_object_new_object();

    json_add_number(root, "pid", stop->target.pid);
    json_add_number(root, "tid", stop->target.tid);
    json_add_text(root, "comm", comm);
    json_add_text(root, "event", stop->event);
    json_add_number(root, "count", (int64_t)stop->sample->count);
    json_add_number(root, "stopped_at", (int64_t)stop->final_count);

    json_object *stack = json_add_array(root, "stack");

    describe_stack(stack, stop->sample, stop->target.pid);
    if (json)
        json_print_line(stdout, root);
    else
        print_text(stop, comm, stack);
}
