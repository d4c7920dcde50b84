/* A growing array of any type. It starts zeroed, and its owner frees `items`. */
#pragma once

#include <string.h>
#include <sys/param.h>

#include "base/memory.h"

#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity, peak;                                                              \
    }

/* Appends `n` uninitialised items to a vector, and yields the first. */
#define vector_extend(array, n)                                                                    \
    ({                                                                                             \
        (array)->count += (n);                                                                     \
        (array)->items = memory_grow((array)->items, &(array)->capacity, (array)->count,           \
                                     sizeof(*(array)->items));                                     \
        (array)->items + (array)->count - (n);                                                     \
    })

/* Empties a vector. The memory of a burst is given back some calls after it. */
#define vector_empty(array)                                                                        \
    do {                                                                                           \
        (array)->peak = MAX((array)->count, (array)->peak - (array)->peak / 4);                    \
        (array)->items = memory_release_spare((array)->items, &(array)->capacity, (array)->peak,   \
                                              sizeof(*(array)->items));                            \
        (array)->count = 0;                                                                        \
    } while (0)

struct bytes {
    char *items;
    size_t count, capacity;
};

static inline void bytes_add(struct bytes *bytes, const void *data, size_t size)
{
    if (size)
        memcpy(vector_extend(bytes, size), data, size);
}
