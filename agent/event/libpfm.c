/* Its tables take 2 MB and some milliseconds to relocate, and most event lists have no vendor name.
 * So it is loaded at the first use. */
#include "event/libpfm.h"

#include <dlfcn.h>

#include "base/log.h"

bool libpfm_find(struct libpfm *functions)
{
    void *library = dlopen("libpfm.so.4", RTLD_NOW);

    if (!library) {
        log_message("no vendor event names: %s; install libpfm4", dlerror());
        return false;
    }
#define AS_LOADED(name) .name = dlsym(library, "pfm_" #name),
    *functions = (struct libpfm){LIBPFM_FUNCTIONS(AS_LOADED)};
    return true;
}
