/* One copy of a string for all who hold it. A table starts as NULL. */
#pragma once

#include <stdint.h>

#include "base/hash.h"

struct shared_text {
    uint32_t holders;
    UT_hash_handle hh;
    char text[];
};

/* Makes `*held`, which may be NULL, the table's copy of `text`. */
void shared_text_set(struct shared_text **table, struct shared_text **held, const char *text);

/* Accepts NULL. */
void shared_text_release(struct shared_text **table, struct shared_text *held);
