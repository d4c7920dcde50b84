#include "base/memory.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/log.h"

constexpr int SPARE_BYTES = 128 * 1024;

void memory_exhausted(void)
{
    log_message("out of memory; raise this process's memory limit");
    exit(EXIT_RUNTIME);
}

static void *checked(void *memory)
{
    if (!memory)
        memory_exhausted();
    return memory;
}

void *memory_new(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size));
}

char *memory_copy_string(const char *text)
{
    return checked(strdup(text));
}

void *memory_grow(void *array, size_t *capacity, size_t needed, size_t size)
{
    if (needed <= *capacity)
        return array;
    *capacity = needed > *capacity * 2 ? needed : *capacity * 2;
    return checked(reallocarray(array, *capacity, size));
}

void *memory_release_spare(void *array, size_t *capacity, size_t used, size_t size)
{
    if (*capacity * size <= SPARE_BYTES || used > *capacity / 8)
        return array;
    *capacity = 0;
    free(array);
    malloc_trim(0);
    return nullptr;
}
