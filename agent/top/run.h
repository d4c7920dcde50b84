/* pmu-top's three ways of running. Each returns the exit status, having said what went wrong. */
#pragma once

#include "top/source.h"

int run_frames(const struct top_settings *settings);
int run_command(const struct top_settings *settings);
int run_live(const struct top_settings *settings);

/* For those three: opens the source and checks the sort. */
int run_open_source(struct source *source, const struct top_settings *settings,
                    struct ledger *ledger);
int run_fail(int exit_status, const struct error *error);
