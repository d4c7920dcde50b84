#include "load.h"

#include <err.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"

void load_instructions(uint64_t count)
{
    uint64_t rounds = count / 2;

    if (rounds == 0)
        return;
#if defined(__aarch64__)
    __asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(rounds) : : "cc");
#elif defined(__x86_64__)
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc");
#else
#error "write a loop of two instructions for this architecture"
#endif
}

void load_faults(uint64_t count)
{
    size_t page = (size_t)getpagesize(), size = count * page;

    if (count == 0)
        return;

    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (memory == MAP_FAILED)
        err(EXIT_FAILURE, "mmap");
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (size_t offset = 0; offset < size; offset += page)
        ((volatile char *)memory)[offset] = 1;
    munmap(memory, size);
}

void load_spin_us(uint64_t microseconds)
{
    /* A longer gap between two readings may have been spent off the CPU. */
    const uint64_t longest_step_ns = 5000;
    uint64_t spent_ns = 0, last = clock_now_ns();

    while (spent_ns < microseconds * 1000) {
        load_instructions(1000);

        uint64_t now = clock_now_ns();

        if (now - last <= longest_step_ns)
            spent_ns += now - last;
        last = now;
    }
}
