/* Sets of CPUs, in the kernel's "0-3,8" notation. */
#pragma once

#include <stdint.h>

#include "base/error.h"

constexpr int CPU_LIMIT = 8192; /* the kernel's largest NR_CPUS */

struct cpu_list {
    uint64_t words[CPU_LIMIT / 64];
};

#define cpu_list_for_each(cpu, list)                                                               \
    for (uint32_t cpu = cpu_list_next(list, 0); (cpu) < CPU_LIMIT;                                 \
         (cpu) = cpu_list_next(list, (cpu) + 1))

static inline bool cpu_list_has(const struct cpu_list *list, uint32_t cpu)
{
    return list->words[cpu / 64] >> (cpu % 64) & 1;
}

static inline void cpu_list_add(struct cpu_list *list, uint32_t cpu)
{
    list->words[cpu / 64] |= UINT64_C(1) << (cpu % 64);
}

static inline void cpu_list_remove(struct cpu_list *list, uint32_t cpu)
{
    list->words[cpu / 64] &= ~(UINT64_C(1) << (cpu % 64));
}

/* The first member at or after `from`, or CPU_LIMIT. */
uint32_t cpu_list_next(const struct cpu_list *list, uint32_t from);
uint32_t cpu_list_count(const struct cpu_list *list);

struct cpu_list_text {
    char text[CPU_LIMIT * 5];
};

struct cpu_list_text cpu_list_format(const struct cpu_list *list);
int cpu_list_parse(struct cpu_list *list, const char *text, struct error *error);
int cpu_list_read(struct cpu_list *list, const char *path, struct error *error);
