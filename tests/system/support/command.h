/* Running programs, and reading what they print. The built programs come first in PATH. */
#pragma once

#include <sys/types.h>

/* A list of words that ends with NULL. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, nullptr})

struct command {
    pid_t pid;
    bool ended;
    int status; /* once it has ended: the exit status, or 128 plus the signal */
    const char *output_path, *errors_path;
};

const char *const *words_join(const char *const *first, const char *const *second);

/* `prepare`, unless NULL, runs in the child just before exec. */
struct command *command_start(const char *const *words, void (*prepare)(void));
bool command_has_ended(struct command *command);
struct command *command_wait(struct command *command);

/* What it has printed so far. */
const char *command_output(const struct command *command);
const char *command_errors(const struct command *command);

/* Waits for the command, and fails with its messages unless it exits with `status`. */
struct command *command_expect(struct command *command, int status);
#define command_run(status, ...) command_expect(command_start(WORDS(__VA_ARGS__), nullptr), status)

/* For `prepare`: become nobody, who can then run only the built programs. */
void drop_privilege(void);

/* How many lines of `text` contain `part`, in any letter case. */
int count_lines(const char *text, const char *part);
