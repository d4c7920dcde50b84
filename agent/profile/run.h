/* One profile, from its settings to its report. */
#pragma once

#include "profile/output.h"
#include "profile/selection.h"

struct profile_settings {
    struct sampling_settings sampling;
    struct selection_settings selection;
    struct output_settings output;
    uint64_t duration_ns; /* 0 for no limit */
};

/* Both return the exit status. */
int profile_run(const struct profile_settings *settings);
int profile_run_command_line(int argc, char **argv);
