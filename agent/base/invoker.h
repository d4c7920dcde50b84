/* Acting as the user who called sudo. Without sudo, these act as ourselves. */
#pragma once

#include "base/error.h"

/* For good, and with that user's HOME, USER and LOGNAME. */
int invoker_become(struct error *error);

/* Opens a file for writing with no more rights than that user has; a new one is theirs. `flags`
 * are open(2)'s. Returns the descriptor. */
int invoker_open_output(const char *path, int flags, struct error *error);
void invoker_unlink(const char *path);
