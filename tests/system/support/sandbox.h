/* What one test owns: memory, a directory, a cgroup and every process in it. All of it goes when
 * the test ends, however it ends, so tests free nothing. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

void sandbox_open(void);
void sandbox_close(void);
bool sandbox_is_owner(void);

/* Runs when the test ends, after its processes and before its memory; the latest first. */
void defer(void (*undo)(void *), void *argument);
/* Fails the test if `fd` is negative. */
int sandbox_keep_fd(int fd);
/* Zeroed. */
void *sandbox_alloc(size_t size);
/* Zeroed, and shared with the children forked later. At most a page. */
void *sandbox_share(size_t size);
char *format(const char *text_format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* fork(2), with the child in the test's cgroup. */
pid_t sandbox_fork(void);

/* A process name that no other run uses. `name` has at most 10 bytes. */
const char *unique(const char *name);
/* A path in the test's directory. */
const char *scratch_path(const char *name);

char *read_stream(FILE *stream);
char *read_text(const char *path);
void write_text(const char *path, const char *text);
/* Writes to a file in /proc/sys or /sys, and restores it when the test ends. Guests only. */
void override_setting(const char *path, const char *value);
/* Gives the caller, which must be a child of the suite, mounts of its own. */
void enter_private_mounts(void);
/* The same, with tracefs among them. */
void mount_tracefs(void);

/* Cgroups go by their path as the agent shows it. Named ones are below the test's own. */
const char *cgroup_path(const char *name);
const char *cgroup_make(const char *name);
void cgroup_move(const char *cgroup, pid_t pid); /* 0 is the caller */
void cgroup_remove(const char *cgroup);
