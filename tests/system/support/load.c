#include "load.h"

#include <err.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"

#if defined(__aarch64__)
#define COUNT_DOWN "subs %0, %0, #1; b.ne 1b"
#elif defined(__x86_64__)
#define COUNT_DOWN "dec %0; jnz 1b"
#else
#error "write a loop of two instructions for this architecture"
#endif

/* An emulator's time goes in branches, so most of the count is in rounds of 200 instructions. */
void load_instructions(uint64_t count)
{
    uint64_t long_rounds = count / 200, short_rounds = count % 200 / 2;

    if (long_rounds)
        __asm__ volatile("1: .rept 198; nop; .endr; " COUNT_DOWN : "+r"(long_rounds) : : "cc");
    if (short_rounds)
        __asm__ volatile("1: " COUNT_DOWN : "+r"(short_rounds) : : "cc");
}

void load_faults(uint64_t count)
{
    size_t page = (size_t)getpagesize(), size = count * page;

    if (count == 0)
        return;

    char *memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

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
