/* Whose samples count: everyone's, a process's, a cgroup's, or a command's and its descendants'. */
#pragma once

#include "base/child.h"
#include "profile_records.h"
#include "symbol/address_space.h"

struct scope_settings {
    pid_t pid;
    const char *cgroup;
    char *const *command; /* NULL if there is none */
    bool divert_output;   /* the command's stdout goes to stderr */
};

struct sample_scope {
    enum profile_scope kind;
    pid_t pid;
    int pid_fd, cgroup_fd;
    struct child child;
    char title[256];
};

/* A command is left held. -EINVAL means bad usage. */
int sample_scope_open(struct sample_scope *scope, const struct scope_settings *settings,
                      struct error *error);
void sample_scope_close(struct sample_scope *scope);

/* Readable once there is nothing left to sample; -1 if that never happens. */
int sample_scope_end_fd(const struct sample_scope *scope);

/* Learns the mappings of those in scope now, which may exit right after their first sample. */
void sample_scope_read(const struct sample_scope *scope, struct processes *processes);

/* Reaps the command's orphans. */
void sample_scope_tend(const struct sample_scope *scope);
