/* A name for a cgroup's work that outlives the cgroup, so that graphs can add up by it. */
#pragma once

#include "export/container.h"

void workload_name(char name[static CGROUP_NAME_SIZE], const char *path,
                   const struct cgroup_owner *owner);
