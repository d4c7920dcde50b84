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
#define hash_destroy(table, destroy)                                                               \
    do {                                                                                           \
        typeof(table) next_item = (table);                                                         \
        HASH_CLEAR(hh, table);                                                                     \
        for (typeof(table) item; (item = next_item);) {                                            \
            next_item = item->hh.next;                                                             \
            destroy(item);                                                                         \
        }                                                                                          \
    } while (0)
