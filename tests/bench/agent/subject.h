/* The agent as users run it, and what it costs. */
#pragma once

#include "../../system/support/test.h"

/* Four events, of the hardware where there is a PMU. */
const char *usual_events(void);

/* The product's defaults, where the tests' agents have their own. */
#define default_agent(...)                                                                         \
    agent_start("--accounting=auto", "--min-age=10s", "--max-processes=200", "--max-comms=200",    \
                "--max-cgroups=500", __VA_ARGS__)

/* Of both of its processes. */
double agent_cpu_seconds(const struct agent *agent);
double agent_megabytes(const struct agent *agent);

/* Resident memory, and BPF maps and programs. */
double process_megabytes(pid_t pid);

void command_stop(struct command *command);
