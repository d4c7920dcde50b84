/* The client's end of the agent's control socket. Calls block, for a few seconds at most. */
#pragma once

#include "control/protocol.h"
#include "snapshot/snapshot.h"

#define CONTROL_DEFAULT_PATH "/run/pmu-agent/control"

/* Returns the socket. -ENOENT and -ECONNREFUSED mean that no agent is there. */
int control_connect(const char *path, struct error *error);

/* Sends one line, which protocol.h describes. */
int control_send(int fd, const char *line, struct error *error);

/* Reads one message of a watch into a snapshot that snapshot_init has prepared. Returns 1 if it
 * answers a "watch" or "drain", and 0 if the agent drained for reasons of its own. */
int control_receive_snapshot(int fd, struct snapshot *snapshot, struct error *error);

/* Connects, sends a command, and gives the answer, which the caller frees. */
int control_command(const char *path, const char *line, char **answer, struct error *error);
