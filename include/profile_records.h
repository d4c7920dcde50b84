/* The records that the profiling programs write and `pmuctl profile` reads. */
#pragma once

#ifndef __bpf__
#include <linux/types.h>
#endif

enum {
    STACK_DEPTH_LIMIT = 127, /* of each stack; the kernel's own default */
    WITH_LIMIT = 8,
    BRANCH_LIMIT = 64,
    EPOCH_SLOTS = 1024,
    KERNEL_NAME_SIZE = 640, /* a symbol, its offset and size, and its module */
};

enum selection_kind {
    PROFILE_MACHINE,
    PROFILE_PROCESS,
    PROFILE_CGROUP,
    PROFILE_COMMAND,
};

/* What a thread counted since its previous sample: the sampled event, then those of --with. */
struct window {
    __u64 events[1 + WITH_LIMIT];
};

struct sample_counts {
    __u64 samples;
    union {
        __u64 weight;       /* of a stack: the sum of its samples' periods */
        __u64 mispredicted; /* of an edge */
    };
    struct window window;
};

enum edge_end {
    EDGE_FROM,
    EDGE_TO,
    EDGE_ENDS
};

/* Sent with the counts of a sample whose key is not in the table. It ends at its last frame. */
struct stack_record {
    __u64 key;
    struct sample_counts counts;
    __u64 comm[2];
    __u32 pid;
    __u8 is_edge;
    __u8 kernel_depth, user_depth;       /* an edge has EDGE_ENDS frames, in either mode */
    __u64 frames[2 * STACK_DEPTH_LIMIT]; /* the kernel's and then the user's, innermost first */
};

/* perf_branch_entry, without its bit-fields. */
struct branch_record {
    __u64 from, to, flags;
};

enum {
    BRANCH_MISPREDICTED = 1 << 0
};

/* One stay of a task on a CPU. The count shows up any switch that the tracepoint missed. */
struct stint {
    __u64 task, switches;
};

struct profile_cpu {
    __u64 overflows; /* in scope or not */
    __u64 samples, lost_samples, lost_edges;
    __u64 sampled;        /* whether this is one of the chosen CPUs */
    __u64 hits;           /* of a tracepoint, since its last overflow */
    __u64 busy;           /* the fields below are being changed */
    struct stint running; /* began no later than `last` was read; zero if unknown */
    struct stint left;    /* the last switch's old task, as a sample later in that switch sees it */
    __u64 dead;           /* that task, if the switch was its last */
    struct window last;
} __attribute__((aligned(64)));
