/* What a cgroup's path says about the unit, container and pod that own it. */
#pragma once

#include "snapshot/snapshot.h"

/* Each is empty if the path names none. */
struct cgroup_owner {
    char unit[CGROUP_NAME_SIZE];
    char container_id[64 + 1];
    char pod_uid[36 + 1];
};

struct cgroup_owner cgroup_owner(const char *path);
