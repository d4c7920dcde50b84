/* The storms, and the agent that is put out in them. All of it ends with the test. */
#pragma once

#include "../system/support/test.h"

/* A number of seconds from the environment. */
unsigned seconds_from(const char *variable);

struct agent *sanitized_agent_start(const char *const *options);
/* Fails the test unless it ends cleanly, which with LeakSanitizer means without a leak. */
void sanitized_agent_finish(struct agent *agent);

/* Runs stress-ng with these stressors. */
struct command *stress_start(const char *const *stressors, unsigned seconds);

/* Makes a cgroup, runs a process under a name of its own there, and removes it, over and over. */
struct worker *churn_start(void);

/* At each step it runs short-lived children, whose page faults the kernel accounts to it. */
struct worker *canary_start(void);
