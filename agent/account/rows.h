/* Closed banks into a snapshot's rows. */
#pragma once

#include "account/cgroups.h"
#include "account/cpu.h"
#include "account/estimates.h"
#include "account/threads.h"
#include "account/waiters.h"

struct row_maker {
    struct threads threads;
    struct cgroups cgroups;
    VECTOR(struct noted_record) noted; /* the drain's records, CPU by CPU */
    struct waiters waiters;
    struct estimates estimates;
};

/* Adds the rows of every CPU, flushed or not, and frees the records. */
void rows_make(struct row_maker *maker, struct watched_cpu *cpus, size_t cpu_count,
               struct programs *programs, struct snapshot *snapshot);
void row_maker_destroy(struct row_maker *maker);
