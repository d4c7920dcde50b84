/* The INI file, whose keys are the long options. */
#pragma once

#include "base/options.h"

struct config_file {
    const char *path;             /* NULL for none */
    struct config_entry *entries; /* they own the values that the settings borrow */
};

/* A command line's `supplement`; the context is a struct config_file. */
int config_file_apply(void *context, struct option_index *index, struct error *error);
void config_file_destroy(struct config_file *file);
