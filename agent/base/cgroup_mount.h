/* The mount of the whole cgroup v2 tree. */
#pragma once

constexpr int CGROUP_ROOT_ID = 1;

struct cgroup_mount {
    int fd; /* -1 if there is none */
    char *path;
    bool saw_a_part; /* inside a cgroup namespace a mount shows only a part, under other paths */
};

struct cgroup_mount cgroup_mount_open(void);
void cgroup_mount_close(struct cgroup_mount *mount);

/* True only if the whole tree can be seen, and no cgroup in it has that path. */
bool cgroup_is_missing(const char *path);
