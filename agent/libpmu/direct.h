/* Reading a counter from user space. All that depends on the architecture is here. */
#pragma once

#include <linux/perf_event.h>
#include <stdatomic.h>
#include <stdint.h>

/* For the path of a read, where every instruction is counted as the user's. */
#define HOT static inline __attribute__((always_inline))

#if defined(__aarch64__)

/* Arm's driver must be asked, and refuses for a counter that is chained to be "long". */
static inline void direct_request(struct perf_event_attr *attr)
{
    const uint64_t long_counter = 1, user_access = 2;

    if (!(attr->config1 & long_counter))
        attr->config1 |= user_access;
}

#define DIRECT_CASE(number, name)                                                                  \
    case number:                                                                                   \
        __asm__ volatile("mrs %0, " name : "=r"(*value));                                          \
        return true;
#define DIRECT_ONE(n) DIRECT_CASE(n, "pmevcntr" #n "_el0")
#define DIRECT_FIVE(a, b, c, d, e)                                                                 \
    DIRECT_ONE(a) DIRECT_ONE(b) DIRECT_ONE(c) DIRECT_ONE(d) DIRECT_ONE(e)

HOT bool direct_read_register(uint32_t number, uint64_t *value)
{
    switch (number) {
        DIRECT_FIVE(0, 1, 2, 3, 4)
        DIRECT_FIVE(5, 6, 7, 8, 9)
        DIRECT_FIVE(10, 11, 12, 13, 14)
        DIRECT_FIVE(15, 16, 17, 18, 19)
        DIRECT_FIVE(20, 21, 22, 23, 24)
        DIRECT_FIVE(25, 26, 27, 28, 29)
        DIRECT_ONE(30)
        DIRECT_CASE(31, "pmccntr_el0")
    default:
        return false;
    }
}

#elif defined(__x86_64__)

/* Mapping the page is the request. */
static inline void direct_request(struct perf_event_attr *)
{
}

HOT bool direct_read_register(uint32_t number, uint64_t *value)
{
    /* Intel's topdown register holds fractions, which only the kernel turns into counts. */
    const uint32_t topdown_metrics = 1U << 29;
    uint32_t low, high;

    if (number & topdown_metrics)
        return false;
    __asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(number));
    *value = (uint64_t)high << 32 | low;
    return true;
}

#else
#error "add this architecture's counter instruction"
#endif

/* Only for the thread that the event counts. Fails while the event is off the PMU, or if the
 * kernel does not allow it. `missed_ns` is how long it has been enabled but off the PMU. */
HOT bool direct_read(const volatile struct perf_event_mmap_page *page, uint64_t *count,
                     int64_t *missed_ns)
{
    uint32_t sequence;

    /* The kernel writes the page on this CPU, so only the compiler can reorder. */
    do {
        sequence = page->lock;
        atomic_signal_fence(memory_order_seq_cst);

        uint32_t index = page->index;
        uint64_t value;

        if (index == 0 || !page->cap_user_rdpmc || !direct_read_register(index - 1, &value))
            return false;

        uint32_t unused_bits = 64U - page->pmc_width;

        *count =
            (uint64_t)page->offset + (uint64_t)((int64_t)(value << unused_bits) >> unused_bits);
        *missed_ns = (int64_t)(page->time_enabled - page->time_running);
        /* A fence that also has the sums done here. GCC would do them after the loop, and save
         * five registers to keep their terms. */
        __asm__ volatile("" : "+r"(*count), "+r"(*missed_ns) : : "memory");
    } while (page->lock != sequence);
    return true;
}
