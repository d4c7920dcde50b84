/* The pmuctl commands that describe events and hardware. They need no agent. */
#pragma once

#include <stddef.h>

struct inspect_settings {
    bool json;
    bool skip_unsupported;
    const char *sysfs; /* NULL for this machine's */
    const char *const *operands;
    size_t operand_count;
};

/* Each prints its result and returns the exit status. */
int inspect_info(const struct inspect_settings *settings);
int inspect_list(const struct inspect_settings *settings);
int inspect_explain(const struct inspect_settings *settings);
