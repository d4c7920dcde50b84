/* A library cannot log, and may be linked statically, so it does not load libpfm4 at run time. */
#include "event/libpfm.h"

bool libpfm_find(struct libpfm *functions)
{
#define AS_LINKED(name) .name = pfm_##name,
    *functions = (struct libpfm){LIBPFM_FUNCTIONS(AS_LINKED)};
    return true;
}
