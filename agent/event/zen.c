#include "event/zen.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"

#define AMD_MODALIAS "cpu:type:x86,ven0002fam"

static bool is_zen2_or_later(const char *sysfs)
{
    char text[4096], *end;

    if (file_read(text, sizeof(text), "%s/devices/system/cpu/modalias", sysfs) < 0 ||
        strncmp(text, AMD_MODALIAS, strlen(AMD_MODALIAS)) != 0)
        return false;

    unsigned long family = strtoul(text + strlen(AMD_MODALIAS), &end, 16);
    unsigned long model = strncmp(end, "mod", 3) == 0 ? strtoul(end + 3, nullptr, 16) : 0;

    return family >= 0x19 || (family == 0x17 && model >= 0x30 && model >> 4 != 5);
}

bool zen_has_stale_stall_codes(const struct pmu_set *pmus)
{
    const struct pmu *core = pmu_set_find(pmus, "cpu");
    char terms[64];

    return core &&
           file_read(terms, sizeof(terms), "%s/events/stalled-cycles-backend", core->path) == 0 &&
           strcmp(terms, "event=0x87,umask=0x01") == 0 && is_zen2_or_later(pmus->sysfs);
}
