/* A shell in a terminal of the test's own, for driving programs as a person would. */
#pragma once

#include "command.h"

/* Returns at the shell's prompt. The locale has UTF-8. */
void tmux_start(int width, int height);

/* Runs one of tmux's commands, and returns what it printed. */
const char *tmux_with(const char *const *words);
#define tmux(...) tmux_with(WORDS(__VA_ARGS__))

/* Keys by tmux's names for them. */
#define tmux_press(...) tmux("send-keys", __VA_ARGS__)
/* Types a line, and Enter. */
void tmux_type(const char *line);
void tmux_resize(int width, int height);

/* These wait until the screen matches an extended regular expression, or does not, and return it.
 * `^` and `$` match at each line, and `.` stays within one. */
const char *tmux_await(const char *pattern_format, ...) __attribute__((format(printf, 1, 2)));
const char *tmux_await_no(const char *pattern_format, ...) __attribute__((format(printf, 1, 2)));

bool text_matches(const char *text, const char *pattern);
#define check_matches(text, pattern)                                                               \
    check(text_matches(text, pattern), "no match for /%s/ in:\n%s", pattern, text)
