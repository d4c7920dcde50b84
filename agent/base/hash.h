/* uthash and utlist, with our handling of a failed allocation. */
#pragma once

#include "base/memory.h"

#define uthash_fatal(message) memory_exhausted()
#include <uthash.h>
#include <utlist.h>

/* Each step along a chain is a cache miss, and uthash lets chains reach ten. */
#undef HASH_BKT_CAPACITY_THRESH
#define HASH_BKT_CAPACITY_THRESH 6U

/* Empties a table whose handles are named hh, calling `destroy` on each item. */
#define hash_destroy(hash, destroy)                                                                \
    do {                                                                                           \
        typeof(hash) next_item = (hash);                                                           \
        HASH_CLEAR(hh, hash);                                                                      \
        for (typeof(hash) item; (item = next_item);) {                                             \
            next_item = item->hh.next;                                                             \
            destroy(item);                                                                         \
        }                                                                                          \
    } while (0)
