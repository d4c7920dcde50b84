#include "profile/locate.h"

#include "base/cleanup.h"
#include "event/text.h"
#include "profile/process.h"

void locate_address(struct location *location, pid_t pid, uint64_t address)
{
    CLEANUP(processes_destroy) struct processes processes = {0};
    struct code_address code =
        is_kernel_address(address)
            ? (struct code_address){modules_kernel(&processes.modules), address}
            : processes_resolve(&processes, pid, address);

    *location = (struct location){.offset = code.offset};
    if (!code.module)
        return;

    const struct symbol *symbol = module_find(code.module, code.offset);
    CLEANUP(freep) char *file = name_clean(code.module->path);
    CLEANUP(freep) char *function = symbol ? name_of_symbol(symbol) : NULL;

    text_copy(location->file, sizeof(location->file), file);
    if (symbol) {
        text_copy(location->function, sizeof(location->function), function);
        location->offset -= symbol->start;
    }
}
