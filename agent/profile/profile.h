/* A profile: distinct stacks and branch edges with their counts. The reports know only this. */
#pragma once

#include "profile_records.h"
#include "symbol/address_space.h"

struct function {
    const char *file; /* as clean as the name, and may be empty */
    bool kernel;
    uint32_t index;
    UT_hash_handle hh;
    char name[]; /* one line of valid UTF-8 */
};

struct place {
    struct code_address code;
    struct function *function; /* once the profile is named */
    uint64_t into;             /* the function or, if that is unknown, the file */
    uint32_t index;
    UT_hash_handle hh;
};

struct stack {
    uint64_t key;
    struct sample_counts counts;
    pid_t pid;
    char process[64]; /* its name, as clean as a function's, with room for a pid */
    uint32_t depth;
    UT_hash_handle hh;
    struct place *places[]; /* innermost first; of an edge, by enum edge_end */
};

struct profile {
    struct address_spaces spaces;
    struct stack *stacks, *edges;
    struct place *places;
    struct function *functions;
    uint64_t dropped_samples; /* for being past the limit of stacks */
};

void profile_destroy(struct profile *profile);

/* `processes` must be as they were when the record was made. */
void profile_add_record(struct profile *profile, const struct stack_record *record);
/* Adds the counts that the kernel kept under a record's key. */
void profile_add_counts(struct profile *profile, uint64_t key, const struct sample_counts *counts);

/* Finds each place's function. With `by_pid`, a process's name ends in its id. */
void profile_name(struct profile *profile, bool by_pid);

void counts_add(struct sample_counts *sum, const struct sample_counts *more);
