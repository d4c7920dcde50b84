/* Running `pmuctl profile`, and reading its reports. */
#pragma once

#include "command.h"

#define PROFILE(...) WORDS("pmuctl", "profile", __VA_ARGS__)
#define FOLDED(...) PROFILE("--format=folded", __VA_ARGS__)

/* The report of a run that must succeed. */
const char *profile_report(const char *const *words);

/* Returns once it is sampling. */
struct command *profile_start(const char *const *words);
/* Ends it as Ctrl-C does, and returns its report. */
const char *profile_interrupt(struct command *profiler);

/* The sum over the folded stacks, without their counts, that match a glob. */
double folded_sum(const char *report, const char *glob);

/* A cell of a function's row in the table, with its suffix applied; `offset` 1 is the column after
 * the heading's. */
double table_cell(const char *report, const char *function, const char *heading, int offset);

/* The number just before `words` in the messages. */
double number_before(const char *messages, const char *words);

/* The path of a file that is built beside the suite. */
const char *built_file(const char *name);

/* Starts `hotspots stop 0 ...`, and returns once it has stopped. */
struct command *hotspots_hold(const char *const *words);
/* Lets it go on, and waits for its end. */
void hotspots_finish(struct command *subject);
