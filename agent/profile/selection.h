/* Whose samples count: everyone's, a process's, a cgroup's, or a command's and its descendants'. */
#pragma once

#include "base/child.h"
#include "profile_records.h"
#include "symbol/address_space.h"

struct selection_settings {
    pid_t pid;
    const char *cgroup;
    char *const *command; /* NULL if there is none */
    bool divert_output;   /* the command's stdout goes to stderr */
};

struct selection {
    enum selection_kind kind;
    pid_t pid;
    int pid_fd; /* readable once that process has ended; else -1 */
    int cgroup_fd;
    struct child child;
    char title[256];
};

/* A command is left held. -EINVAL means bad usage. */
int selection_open(struct selection *selection, const struct selection_settings *settings,
                   struct error *error);
void selection_close(struct selection *selection);

/* Learns the mappings of those in scope now, which may exit right after their first sample. */
void selection_read(const struct selection *selection, struct address_spaces *spaces);
