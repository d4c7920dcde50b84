/* The accounting programs, loaded and attached, and the maps that they share with the agent. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "records.h"

struct program_needs {
    uint32_t cpu_limit, online_cpus;
    uint32_t events;
    uint32_t tracepoints; /* a mask of those events */
    uint32_t records;     /* 0 for the default */
    bool overflows, mark_descendants;
};

struct programs {
    struct account_bpf *object;
    int flush_fd, find_waiters_fd, overflow_fd, counters_fd, notices_fd;
    bool flush_reads_times;
    bool kernel_counts_waits;
    uint64_t call_ns; /* for the kernel to call a program, which the program cannot time */
    struct cpu_record *cpus;
    char *records, *waiters;
    size_t cpus_size, records_size, record_size;
    uint32_t chunk_count;
    uint64_t chunks_returned;
};

/* Nothing is counted on a CPU until its first flush. */
int programs_open(struct programs *programs, const struct program_needs *needs,
                  struct error *error);
void programs_close(struct programs *programs);

/* Runs the flush on its CPU or, if that is offline, here; `online` says which. */
int programs_flush(const struct programs *programs, const struct flush_request *request,
                   bool *online);

static inline struct task_record *programs_record(const struct programs *programs, uint32_t index)
{
    return (struct task_record *)(programs->records + index * programs->record_size);
}

/* Walks a CPU's queues, and returns how many tasks have been waiting there for a while. */
uint32_t programs_find_waiters(const struct programs *programs, uint32_t cpu);
struct task_record programs_waiter(const struct programs *programs, uint32_t index);

/* Zeroes the records of the bank that a CPU's last flush closed, and frees them. */
void programs_release_bank(struct programs *programs, uint32_t cpu);

void programs_allow_relabelled_notices(struct programs *programs);

/* Since loading. The kernel skips a program that is already running on that CPU. */
uint64_t programs_missed_renames(const struct programs *programs);
