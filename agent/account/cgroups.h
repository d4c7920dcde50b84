/* The paths of cgroups, by id. */
#pragma once

#include "base/cgroup_mount.h"
#include "snapshot/snapshot.h"

struct cgroups {
    struct cgroup_path *by_id; /* oldest use first */
    struct cgroup_mount mount;
    uint64_t drain;
    size_t bytes, bytes_since_drain;
    struct ring_buffer *notices; /* borrowed; consuming it calls cgroups_learn */
};

/* Finds the cgroup2 mount. Without a usable one, says so if it matters, and goes on. */
void cgroups_open(struct cgroups *cgroups);
void cgroups_close(struct cgroups *cgroups);

/* Takes the kernel's word for a path, since the directory may be gone when it is needed. */
void cgroups_learn(struct cgroups *cgroups, uint64_t id, const char *path, uint64_t now_ns);

/* Whether so many paths have come that, without a drain, some would be forgotten unused. */
bool cgroups_need_a_drain(const struct cgroups *cgroups);

/* The offset of the path in the snapshot's strings; 0, which is UNKNOWN_NAME, if there is none, or
 * no room for it. */
uint32_t cgroups_locate(struct cgroups *cgroups, uint64_t id, struct snapshot *snapshot);

/* Forgets the paths that have been of no use for a while. */
void cgroups_end_drain(struct cgroups *cgroups, uint64_t now_ns);
