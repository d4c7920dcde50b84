/* Work that stays within the function that asks for it. */
#pragma once

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __clang__
#define HOTSPOT __attribute__((noinline, optnone))
#else
#define HOTSPOT __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif
#define INLINE static inline __attribute__((always_inline, no_sanitize("address", "undefined")))

INLINE void count_down(uint64_t rounds)
{
#if defined(__aarch64__)
    __asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(rounds) : : "cc");
#else
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc");
#endif
}

INLINE void touch_each(volatile char *memory, size_t size, size_t page)
{
    for (size_t offset = 0; offset < size; offset += page)
        memory[offset] = 1;
}

/* Takes one fault for each page, in `toucher` unless that is NULL. */
INLINE void touch_new_pages(uint64_t pages, void (*toucher)(char *, size_t, size_t))
{
    size_t page = (size_t)getpagesize(), size = pages * page;
    char *memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    madvise(memory, size, MADV_NOHUGEPAGE);
    if (toucher)
        toucher(memory, size, page);
    else
        touch_each(memory, size, page);
    munmap(memory, size);
}
