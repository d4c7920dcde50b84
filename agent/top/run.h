/* pmu-top's three ways of running. Each returns the exit status, having said what went wrong. */
#pragma once

#include "top/print.h"
#include "top/source.h"

int run_frames(const struct top_settings *settings);
int run_command(const struct top_settings *settings);
int run_live(const struct top_settings *settings);

/* For those three: opens the source, checks the sort, and opens the printer unless it is NULL. */
int run_open(struct source *source, struct printer *printer, const struct top_settings *settings);
int run_fail(int exit_status, const struct error *error);
