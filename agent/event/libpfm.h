/* The functions of libpfm4 that we use. */
#pragma once

#include <perfmon/pfmlib.h>

#define LIBPFM_FUNCTIONS(X)                                                                        \
    X(initialize)                                                                                  \
    X(get_pmu_info)                                                                                \
    X(get_os_event_encoding) X(get_event_info) X(get_event_attr_info) X(get_event_next) X(strerror)

#define AS_MEMBER(name) typeof (&pfm_##name)(name);
struct libpfm {
    LIBPFM_FUNCTIONS(AS_MEMBER)
};
#undef AS_MEMBER

/* False if the library is absent. The programs load it here; libpmu links it, and has a definition
 * of its own. */
bool libpfm_find(struct libpfm *functions);
