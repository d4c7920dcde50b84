#include "profile/profile.h"

#include "base/cleanup.h"
#include "base/text.h"

enum {
    STACK_LIMIT = 1 << 21,
    /* Offsets of the places that have no module. */
    NOWHERE_UNKNOWN = 0,
    NOWHERE_TRUNCATED,
};

void profile_destroy(struct profile *profile)
{
    hash_destroy(profile->stacks, free);
    hash_destroy(profile->edges, free);
    hash_destroy(profile->places, free);
    hash_destroy(profile->functions, free);
    address_spaces_destroy(&profile->spaces);
}

void counts_add(struct sample_counts *sum, const struct sample_counts *more)
{
    sum->samples += more->samples;
    sum->weight += more->weight;
    for (size_t i = 0; i < ARRAY_SIZE(sum->window.events); i++)
        sum->window.events[i] += more->window.events[i];
}

static struct stack *find(const struct profile *profile, uint64_t key)
{
    struct stack *stack;

    HASH_FIND(hh, profile->stacks, &key, sizeof(key), stack);
    if (!stack)
        HASH_FIND(hh, profile->edges, &key, sizeof(key), stack);
    return stack;
}

void profile_add_counts(struct profile *profile, uint64_t key, const struct sample_counts *counts)
{
    struct stack *stack = find(profile, key);

    if (stack)
        counts_add(&stack->counts, counts);
    else
        profile->dropped_samples += counts->samples;
}

static void push(struct profile *profile, struct stack *stack, struct code_address code)
{
    struct place *place;

    HASH_FIND(hh, profile->places, &code, sizeof(code), place);
    if (!place) {
        place = memory_new(1, sizeof(*place));
        place->code = code;
        place->index = HASH_COUNT(profile->places);
        HASH_ADD(hh, profile->places, code, sizeof(code), place);
    }
    stack->places[stack->depth++] = place;
}

static struct code_address resolve(struct profile *profile, pid_t pid, uint64_t address,
                                   bool kernel)
{
    if (kernel)
        return (struct code_address){modules_kernel(&profile->spaces.modules), address};
    return address_spaces_resolve(&profile->spaces, pid, address);
}

/* A return address follows its call, and so may lie in the next function. Code without frame
 * pointers yields callers that are no code at all; nothing beyond the first can be trusted. */
static void push_frames(struct profile *profile, struct stack *stack, const __u64 *frames,
                        uint32_t depth, bool kernel)
{
    for (uint32_t i = 0; i < depth; i++) {
        struct code_address code = resolve(profile, stack->pid, frames[i] - (i > 0), kernel);

        if (code.module || !stack->depth)
            push(profile, stack, code);
        if (!code.module)
            return;
    }
    if (depth == STACK_DEPTH_LIMIT)
        push(profile, stack, (struct code_address){nullptr, NOWHERE_TRUNCATED});
}

void profile_add_record(struct profile *profile, const struct stack_record *record)
{
    if (find(profile, record->key) ||
        HASH_COUNT(profile->stacks) + HASH_COUNT(profile->edges) >= STACK_LIMIT) {
        profile_add_counts(profile, record->key, &record->counts);
        return;
    }

    size_t room = record->kernel_depth + record->user_depth + 2U;
    struct stack *stack = memory_new(1, sizeof(*stack) + room * sizeof(struct place *));
    char comm[sizeof(record->comm) + 1] = "";

    memcpy(comm, record->comm, sizeof(record->comm));

    CLEANUP(freep) char *process = name_clean(comm[0] ? comm : "[unnamed]");

    stack->key = record->key;
    stack->counts = record->counts;
    stack->pid = (pid_t)record->pid;
    static_assert(sizeof(stack->process) >=
                  TEXT_CLEAN_SIZE(sizeof(record->comm)) + sizeof("-2147483647"));
    text_copy(stack->process, sizeof(stack->process), process);
    if (record->is_edge) {
        for (const __u64 *end = record->frames; end < record->frames + EDGE_ENDS; end++)
            push(profile, stack, resolve(profile, stack->pid, *end, is_kernel_address(*end)));
        HASH_ADD(hh, profile->edges, key, sizeof(stack->key), stack);
        return;
    }
    push_frames(profile, stack, record->frames, record->kernel_depth, true);
    push_frames(profile, stack, record->frames + record->kernel_depth, record->user_depth, false);
    if (!stack->depth)
        push(profile, stack, (struct code_address){nullptr, NOWHERE_UNKNOWN});
    HASH_ADD(hh, profile->stacks, key, sizeof(stack->key), stack);
}

/* Its key is the name, a NUL and the file. */
static struct function *intern(struct profile *profile, const char *name, const char *file,
                               bool kernel)
{
    size_t length = strlen(name) + 1 + strlen(file);
    CLEANUP(freep) struct function *fresh = memory_new(1, sizeof(*fresh) + length + 1);
    struct function *known;

    snprintf(fresh->name, length + 1, "%s%c%s", name, '\0', file);
    HASH_FIND(hh, profile->functions, fresh->name, length, known);
    if (known)
        return known;
    fresh->file = strchr(fresh->name, '\0') + 1;
    fresh->kernel = kernel;
    fresh->index = HASH_COUNT(profile->functions);
    HASH_ADD_KEYPTR(hh, profile->functions, fresh->name, length, fresh);
    return TAKE_PTR(fresh);
}

/* Code with no symbol goes by its file's name, in brackets. */
static void name_place(struct profile *profile, struct place *place)
{
    struct module *module = place->code.module;

    if (!module) {
        place->function =
            intern(profile, place->code.offset == NOWHERE_TRUNCATED ? "[truncated]" : "[unknown]",
                   "", false);
        return;
    }

    const struct symbol *symbol = module_find(module, place->code.offset);
    CLEANUP(freep) char *file = name_clean(symbol && symbol->file ? symbol->file : module->path);
    CLEANUP(freep) char *name = symbol ? name_of_symbol(symbol) : nullptr;
    char nameless[1024];

    snprintf(nameless, sizeof(nameless), file[0] == '[' ? "%s" : "[%s]", basename(file));
    place->function = intern(profile, name ?: nameless, file, module->kind == MODULE_KERNEL);
    place->into = place->code.offset - (symbol ? symbol->start : 0);
}

void profile_name(struct profile *profile, bool by_pid)
{
    for (struct place *place = profile->places; place; place = place->hh.next)
        name_place(profile, place);
    for (struct stack *stack = profile->stacks; by_pid && stack; stack = stack->hh.next)
        text_append(stack->process, sizeof(stack->process), "-%d", stack->pid);
}
