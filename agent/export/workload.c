#include "export/workload.h"

#include <fnmatch.h>
#include <string.h>

#include "base/cleanup.h"

#define CONTAINERS "(containers)"
#define HEX_4 "[0-9a-f][0-9a-f][0-9a-f][0-9a-f]"
#define HEX_16 HEX_4 HEX_4 HEX_4 HEX_4

/* Units that get a new name each time. The first that matches applies. */
static const struct {
    const char *pattern;
    const char *workload; /* NULL for the unit's template */
} passing_units[] = {
    {"*" HEX_16 HEX_16 HEX_16 HEX_16 "*", CONTAINERS},
    {"session-*.scope", "(logins)"},
    {"user@[0-9]*.service", "(logins)"},
    /* From systemd-run, and the scopes that end in a pid or a UUID. */
    {"run-[up][0-9]*", "(transient)"},
    {"run-r" HEX_16 "*", "(transient)"},
    {"*-+([0-9]).scope", "(transient)"},
    {"*-" HEX_4 "-" HEX_4 HEX_4 HEX_4 ".scope", "(transient)"},
    /* One for each connection to a socket: its number, then ids or addresses. */
    {"*@+([0-9])-[0-9]*-[0-9]*.service", nullptr},
    {"*@+([0-9])-*:*.service", nullptr},
};

void workload_name(char name[static CGROUP_NAME_SIZE], const char *path,
                   const struct cgroup_owner *owner)
{
    if (owner->pod_uid[0] || (owner->container_id[0] && !owner->unit[0])) {
        stpcpy(name, CONTAINERS);
        return;
    }
    stpcpy(name, owner->unit[0] ? owner->unit : path);
    for (size_t i = 0; i < ARRAY_SIZE(passing_units); i++) {
        if (fnmatch(passing_units[i].pattern, owner->unit, FNM_EXTMATCH) != 0)
            continue;
        if (passing_units[i].workload)
            stpcpy(name, passing_units[i].workload);
        else
            stpcpy(strchr(name, '@'), "@.service");
        return;
    }
}
