/* Allocation for the programs: without memory they say so and exit. Libraries must not use it. */
#pragma once

#include <stddef.h>

[[noreturn]] void memory_exhausted(void);

/* Zeroed. */
void *memory_new(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
char *memory_copy_string(const char *text) __attribute__((malloc, returns_nonnull));

/* Returns `array` with room for `needed` items, and updates `capacity`. */
void *memory_grow(void *array, size_t *capacity, size_t needed, size_t size);

/* For an array that is about to be refilled: frees it if it is large and was mostly unused. */
void *memory_release_spare(void *array, size_t *capacity, size_t used, size_t size);

/* Starts to bring `size` bytes into the cache. */
static inline __attribute__((always_inline)) void memory_prefetch(const void *start, size_t size)
{
    const size_t cache_line = 64;

    for (size_t offset = 0; offset < size; offset += cache_line)
        __builtin_prefetch((const char *)start + offset);
    __builtin_prefetch((const char *)start + size - 1);
}
