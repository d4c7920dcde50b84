/* The pmuctl commands that describe events and hardware, and those that talk to the agent. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct inspect_settings {
    bool json;
    bool skip_unsupported;
    const char *sysfs; /* NULL for this machine's */
    const char *const *operands;
    size_t operand_count;

    const char *socket; /* the agent's */
    bool registers;
    uint64_t pause_ns; /* 0 for no end */
};

/* Each prints its result and returns the exit status. */
int inspect_info(const struct inspect_settings *settings);
int inspect_list(const struct inspect_settings *settings);
int inspect_explain(const struct inspect_settings *settings);
int inspect_status(const struct inspect_settings *settings);
int inspect_pause(const struct inspect_settings *settings);
int inspect_resume(const struct inspect_settings *settings);
