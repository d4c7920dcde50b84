/* The control socket's file: its one owner, and who may use it. */
#pragma once

#include "base/error.h"

/* Fails if another agent answers there. */
int control_socket_check(const char *path, struct error *error);

/* Replaces a stale socket, and returns the listening one. `group` may be NULL. */
int control_socket_open(const char *path, const char *group, struct error *error);
