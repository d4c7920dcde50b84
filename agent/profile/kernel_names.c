/* Asks the kernel's kallsyms about each address in a profile. Reading all of /proc/kallsyms would
 * cost as much as the rest of a short profile, and that file has no sizes. */
#include <bpf/bpf.h>

#include "profile/sampler.h"

#include "profile.skel.h"

/* The answer is "NAME+0xOFFSET/0xSIZE", then perhaps " [MODULE]"; or a bare number. */
static void add_answer(struct symbol_table *table, uint64_t address, char *answer)
{
    char *rest = answer;
    const char *name = strsep(&rest, "+");

    if (!rest)
        return;

    uint64_t start = address - strtoull(rest, &rest, 16);

    symbol_table_add(table, (struct symbol){.start = start,
                                            .end = address + 1,
                                            .name = name,
                                            .file = strchr(rest, '['),
                                            .rank = SYMBOL_UNSIZED + 1});
}

void sampler_name_kernel(const struct sampler *sampler)
{
    struct profile *profile = sampler->stream.profile;
    struct module *kernel = modules_kernel(&profile->spaces.modules);
    struct profile_bpf *object = sampler->object;
    size_t count = 0;

    for (const struct place *place = profile->places; place; place = place->hh.next)
        count += place->code.module == kernel;

    char *answer = kernel->symbols.text = memory_new(count, KERNEL_NAME_SIZE);

    for (const struct place *place = profile->places; place; place = place->hh.next) {
        if (place->code.module != kernel)
            continue;
        object->bss->asked_address = place->code.offset;
        if (bpf_prog_test_run_opts(bpf_program__fd(object->progs.name_address), nullptr) < 0)
            continue;

        size_t size = strnlen(object->bss->kernel_name, KERNEL_NAME_SIZE - 1) + 1;

        add_answer(&kernel->symbols, place->code.offset,
                   memcpy(answer, object->bss->kernel_name, size - 1));
        answer += size;
    }
    symbol_table_sort(&kernel->symbols);
    kernel->loaded = true;
}
