/* Scope cleanup and transfer of ownership. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define CLEANUP(function) __attribute__((cleanup(function)))

/* Defines destroy##p, for CLEANUP on a pointer that `destroy` frees. */
#define DEFINE_CLEANUP(type, destroy)                                                              \
    static inline void destroy##p(typeof(type) *pointer)                                           \
    {                                                                                              \
        if (*pointer)                                                                              \
            destroy(*pointer);                                                                     \
    }

#define TAKE_PTR(pointer)                                                                          \
    ({                                                                                             \
        typeof(pointer) taken = (pointer);                                                         \
        (pointer) = nullptr;                                                                       \
        taken;                                                                                     \
    })

static inline int take_fd(int *fd)
{
    int taken = *fd;

    *fd = -1;
    return taken;
}

static inline void closep(int *fd)
{
    if (*fd >= 0)
        close(take_fd(fd));
}

static inline void freep(void *pointer)
{
    free(*(void **)pointer);
}

DEFINE_CLEANUP(FILE *, fclose)
