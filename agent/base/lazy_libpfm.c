/* Stands in for libpfm4 in the programs, and loads it at the first use. Its tables take 2 MB and
 * some milliseconds to relocate, and most event lists have no vendor name. */
#include <dlfcn.h>
#include <perfmon/pfmlib.h>

#include "base/log.h"

static void *library;

#define FORWARD(function, ...)                                                                     \
    (library ? ((typeof(&(function)))dlsym(library, #function))(__VA_ARGS__) : PFM_ERR_NOINIT)

pfm_err_t pfm_initialize(void)
{
    if (!(library = dlopen("libpfm.so.4", RTLD_NOW)))
        log_message("no vendor event names: %s; install libpfm4", dlerror());
    return FORWARD(pfm_initialize);
}

pfm_err_t pfm_get_pmu_info(pfm_pmu_t pmu, pfm_pmu_info_t *output)
{
    return FORWARD(pfm_get_pmu_info, pmu, output);
}

pfm_err_t pfm_get_os_event_encoding(const char *str, int dfl_plm, pfm_os_t os, void *args)
{
    return FORWARD(pfm_get_os_event_encoding, str, dfl_plm, os, args);
}

pfm_err_t pfm_get_event_info(int idx, pfm_os_t os, pfm_event_info_t *output)
{
    return FORWARD(pfm_get_event_info, idx, os, output);
}

pfm_err_t pfm_get_event_attr_info(int eidx, int aidx, pfm_os_t os, pfm_event_attr_info_t *output)
{
    return FORWARD(pfm_get_event_attr_info, eidx, aidx, os, output);
}

int pfm_get_event_next(int idx)
{
    return FORWARD(pfm_get_event_next, idx);
}

/* Only ever asked about an error of the loaded library. */
const char *pfm_strerror(int code)
{
    return ((typeof(&pfm_strerror))dlsym(library, "pfm_strerror"))(code);
}
