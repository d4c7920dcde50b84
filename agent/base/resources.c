#include "base/resources.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "base/cleanup.h"
#include "base/file.h"

/* Enough to get as far as the allocations that depend on the machine, which explain themselves. */
constexpr int LEAST_DESCRIPTORS = 64;
constexpr int LEAST_MEMORY_MIB = 32;
constexpr int LEAST_ADDRESS_SPACE_MIB = 64;

static uint64_t own_limit(__rlimit_resource_t resource)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};

    getrlimit(resource, &limit);
    return limit.rlim_cur;
}

/* The lowest memory.max of our cgroup and those above it that can be seen. */
static uint64_t cgroup_memory_limit(void)
{
    char membership[2 * PATH_MAX] = "\n", text[32];
    uint64_t lowest = UINT64_MAX, bytes;

    if (file_read(membership + 1, sizeof(membership) - 1, "/proc/self/cgroup") < 0)
        return lowest;

    char *path = strstr(membership, "\n0::/");

    for (char *end = path ? strchrnul(path += strlen("\n0::"), '\n') : nullptr; end;
         end = strrchr(path, '/')) {
        *end = '\0';
        if (file_read(text, sizeof(text), "/sys/fs/cgroup%s/memory.max", path) == 0 &&
            strcmp(text, "max") != 0) {
            bytes = strtoull(text, nullptr, 10);
            lowest = MIN(lowest, bytes);
        }
    }
    return lowest;
}

int resources_check(struct error *error)
{
    const struct {
        const char *name, *unit, *setting;
        uint64_t value, least;
    } limits[] = {
        {"descriptor", "", "ulimit -n, LimitNOFILE=", own_limit(RLIMIT_NOFILE), LEAST_DESCRIPTORS},
        {"memory", " MiB", "MemoryMax=, or the container's", cgroup_memory_limit() >> 20,
         LEAST_MEMORY_MIB},
        {"data memory", " MiB", "ulimit -d, LimitDATA=", own_limit(RLIMIT_DATA) >> 20,
         LEAST_MEMORY_MIB},
        {"virtual memory", " MiB", "ulimit -v, LimitAS=", own_limit(RLIMIT_AS) >> 20,
         LEAST_ADDRESS_SPACE_MIB},
    };

    for (size_t i = 0; i < ARRAY_SIZE(limits); i++)
        if (limits[i].value < limits[i].least)
            return error_set(error, ENOBUFS,
                             "the %s limit of %" PRIu64
                             "%s is too low; raise it to at least %" PRIu64 "%s (%s)",
                             limits[i].name, limits[i].value, limits[i].unit, limits[i].least,
                             limits[i].unit, limits[i].setting);
    return 0;
}
