/* Folded stacks: "process;outer;inner COUNT", as flame graph tools take them. */
#include "base/cleanup.h"
#include "profile/report.h"

const struct function *stack_function(const struct stack *stack, uint32_t level)
{
    return level ? stack->places[stack->depth - level]->function : nullptr;
}

int stack_compare_level(const struct stack *a, const struct stack *b, uint32_t level)
{
    const struct function *left = stack_function(a, level), *right = stack_function(b, level);

    if (!left || !right)
        return strcmp(a->process, b->process);
    return left == right ? 0 : left->kernel - right->kernel ?: strcmp(left->name, right->name);
}

static int compare_names(const void *left, const void *right)
{
    const struct stack *a = ((const struct folded *)left)->stack;
    const struct stack *b = ((const struct folded *)right)->stack;
    int order = 0;

    for (uint32_t level = 0; !order && level <= a->depth && level <= b->depth; level++)
        order = stack_compare_level(a, b, level);
    return order ?: (int)a->depth - (int)b->depth;
}

struct folded *profile_fold(const struct profile *profile, size_t *count)
{
    struct folded *rows = memory_new(HASH_COUNT(profile->stacks), sizeof(*rows));
    size_t all = 0;

    for (const struct stack *stack = profile->stacks; stack; stack = stack->hh.next)
        rows[all++] = (struct folded){stack, stack->counts};
    qsort(rows, all, sizeof(*rows), compare_names);
    *count = 0;
    for (size_t i = 0; i < all; i++)
        if (*count && compare_names(&rows[*count - 1], &rows[i]) == 0)
            counts_add(&rows[*count - 1].counts, &rows[i].counts);
        else
            rows[(*count)++] = rows[i];
    return rows;
}

/* The format cannot escape its separator. */
static void write_name(const char *name, FILE *out)
{
    for (; *name; name++)
        putc_unlocked(*name == ';' ? ':' : *name, out);
}

void profile_write_folded(const struct profile_report *report, FILE *out)
{
    size_t count;
    CLEANUP(freep) struct folded *rows = profile_fold(report->profile, &count);

    for (const struct folded *row = rows; row < rows + count; row++) {
        write_name(row->stack->process, out);
        for (uint32_t level = 1; level <= row->stack->depth; level++) {
            const struct function *function = stack_function(row->stack, level);

            putc_unlocked(';', out);
            write_name(function->name, out);
            if (function->kernel)
                fputs("_[k]", out);
        }
        /* Samples can be compared only if they have one period. */
        fprintf(out, " %llu\n", report->plan->period ? row->counts.samples : row->counts.weight);
    }
}
