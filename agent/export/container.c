#include "export/container.h"

#include <string.h>

#include "base/cleanup.h"

#define HEX_DIGITS "0123456789abcdef"

constexpr int CONTAINER_ID_LENGTH = 64;
constexpr int UUID_LENGTH = 36;
constexpr int STATIC_POD_UID_LENGTH = 32;

static bool is_unit(const char *name)
{
    static const char *const types[] = {".service", ".scope", ".socket", ".mount", ".swap"};
    const char *type = strrchr(name, '.');

    for (size_t i = 0; type && type != name && i < ARRAY_SIZE(types); i++)
        if (strcmp(type, types[i]) == 0)
            return true;
    return false;
}

/* podUID, or PARENTS-podUID.slice, where the UID has underscores for its dashes. */
static bool read_pod_uid(const char *name, char *uid)
{
    for (const char *pod = name; (pod = strstr(pod, "pod")); pod++) {
        const char *start = pod + strlen("pod");
        size_t length = strspn(start, HEX_DIGITS "-_");
        bool whole = pod == name ? !start[length]
                                 : pod[-1] == '-' && strstr(start, ".slice") == start + length;

        if (!whole || (length != UUID_LENGTH && length != STATIC_POD_UID_LENGTH))
            continue;
        for (size_t i = 0; i < length; i++)
            uid[i] = (char)(start[i] == '_' ? '-' : start[i]);
        uid[length] = '\0';
        return true;
    }
    return false;
}

/* ID, RUNTIME-ID, RUNTIME-ID.scope or SLICE:RUNTIME:ID. */
static void read_container_id(const char *name, const char *parent, char *id)
{
    const char *start = name;

    for (const char *at = name; *at; at++)
        if (*at == '-' || *at == ':')
            start = at + 1;
    if (strspn(start, HEX_DIGITS) != CONTAINER_ID_LENGTH)
        return;

    const char *end = start + CONTAINER_ID_LENGTH;
    bool is_monitor = strstr(name, "-conmon-");
    bool is_podman_pod = start == name && strcmp(parent, "libpod_parent") == 0;

    if ((!*end || strcmp(end, ".scope") == 0) && !is_monitor && !is_podman_pod)
        *(char *)mempcpy(id, start, CONTAINER_ID_LENGTH) = '\0';
}

/* The outermost unit and container win, since what is below them is theirs to name. A pod starts
 * afresh, for Kubernetes nodes that are themselves containers. */
struct cgroup_owner cgroup_owner(const char *path)
{
    CLEANUP(freep) char *copy = memory_copy_string(path);
    struct cgroup_owner owner = {};
    char *rest = copy;

    for (const char *name, *parent = ""; (name = strsep(&rest, "/")); parent = name) {
        /* systemd puts an underscore before a name that could be a controller's file. */
        if (!owner.unit[0] && !owner.container_id[0] && is_unit(name))
            snprintf(owner.unit, sizeof(owner.unit), "%s", name + (name[0] == '_'));
        if (read_pod_uid(name, owner.pod_uid))
            owner.container_id[0] = '\0';
        if (!owner.container_id[0])
            read_container_id(name, parent, owner.container_id);
    }
    return owner;
}
