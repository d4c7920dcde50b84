/* Command lines, from tables that also yield --help. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef int option_parser(void *target, const char *text, struct error *error);

struct option_spec {
    const char *name;
    char letter;
    const char *value_name; /* NULL if it takes no value; with ",..." if values add up */
    option_parser *parse;
    size_t offset;       /* of the target, in the group's settings */
    const char *initial; /* parsed first, and shown as the default */
    const char *help;
};

struct option_group {
    const struct option_spec *specs; /* ends with a zeroed entry */
    void *settings;
};

struct option_index;

struct command_line {
    const char *usage; /* what follows the program's name, then a description */
    const char *examples;
    const struct option_group *groups; /* ends with a zeroed entry */
    bool takes_operands;
    /* If set, called after the arguments are applied, to add options from elsewhere. */
    int (*supplement)(void *context, struct option_index *index, struct error *error);
    void *context;
};

/* Fills the settings, and adds --help, --version and --verbose. Returns the index of the first
 * operand, or -1 when the program should end with `exit_status`, all having been said. */
int options_parse(const struct command_line *command, int argc, char **argv, int *exit_status);

/* For `supplement`. NULL if there is no such option. */
const struct option_spec *options_find(const struct option_index *index, const char *name);

/* For `supplement`. Whether the command line had that option. */
bool options_given(const struct option_index *index, const char *name);

/* Applies a value, unless the command line gave that option. `text` is NULL for a bare flag. */
int options_supply(struct option_index *index, const struct option_spec *spec, const char *text,
                   struct error *error);

/* The value of a repeatable option. The strings are borrowed. */
struct option_strings {
    const char *items[64];
    size_t count;
};

/* Parsers, by their target's type. */
option_parser option_flag;     /* bool */
option_parser option_string;   /* const char * */
option_parser option_append;   /* struct option_strings */
option_parser option_count;    /* uint64_t, with k, M or G */
option_parser option_pid;      /* pid_t, of a process or thread */
option_parser option_duration; /* uint64_t, in nanoseconds */
option_parser option_period;   /* the same, but at least a millisecond */

/* The index of `text` among `count` names, in any letter case, or a negative errno. */
int option_choose(const char *const *names, size_t count, const char *text, struct error *error);
