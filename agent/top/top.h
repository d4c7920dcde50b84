/* Measures frames and prints them. */
#pragma once

#include "account/settings.h"
#include "top/frame.h"

struct top_settings {
    enum frame_scope scope;
    uint64_t delay_ns, frames;
    uint64_t limit; /* UINT64_MAX if not given */
    bool json;
    const char *socket;
};

extern const struct option_spec top_options[];

int top_run(const struct top_settings *settings, const struct count_request *request,
            struct error *error);
