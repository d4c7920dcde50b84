#include "event/zen.h"

#include <stdio.h>
#include <string.h>

#include "base/file.h"

static bool is_zen2_or_later(const char *sysfs)
{
    char text[4096];
    unsigned family, model = 0;

    /* Vendor 2 is AMD. */
    if (file_read(text, sizeof(text), "%s/devices/system/cpu/modalias", sysfs) < 0 ||
        sscanf(text, "cpu:type:x86,ven0002fam%xmod%x", &family, &model) < 1)
        return false;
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
