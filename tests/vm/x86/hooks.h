/* What the rest of the kernel calls of the model. build-kernel puts the calls in. */
#pragma once

#ifdef __ASSEMBLY__

/* clang-format off */
/* Stores the TSC plus `offset`. It has two instructions before its rdtsc, and five after. */
.macro MODEL_STAMP variable:req offset:req
    pushq %rax
    pushq %rdx
    rdtsc
    shlq $32, %rdx
    leaq \offset(%rax,%rdx), %rax
    movq %rax, %gs:\variable(%rip)
    popq %rdx
    popq %rax
.endm

/* These two mark the exact ends of user mode, given how many instructions away they are. */
.macro MODEL_USER_ENDED ago:req
    MODEL_STAMP model_user_ended_tsc, "(-3 - \ago)"
.endm

.macro MODEL_USER_BEGINS after:req
    MODEL_STAMP model_user_began_tsc, "(5 + \after)"
.endm
/* clang-format on */

#else

#include <linux/types.h>

struct perf_event;
struct pt_regs;

/* What a CPU is running. The last two are parts of the kernel. */
enum model_place {
    MODEL_KERNEL,
    MODEL_USER,
    MODEL_HALTED,
    MODEL_SWITCH_PROGRAM,    /* BPF, on the sched_switch tracepoint */
    MODEL_REQUESTED_PROGRAM, /* BPF, by BPF_PROG_TEST_RUN */
};

/* Returns the place before. */
enum model_place model_move_to(enum model_place place);

/* Runs `statement`, which calls a BPF program. Unless a test asks, that costs only one branch. */
#define MODEL_RUN_PROGRAM(place, statement)                                                        \
    do {                                                                                           \
        bool watched = model_watches_programs;                                                     \
        enum model_place before = watched ? model_move_to(place) : MODEL_KERNEL;                   \
                                                                                                   \
        if (!watched || !model_skips_program(place))                                               \
            statement;                                                                             \
        if (watched)                                                                               \
            model_move_to(before);                                                                 \
    } while (0)

extern bool model_watches_programs;

bool model_skips_program(enum model_place place);

/* Before the kernel patches its code for the CPU's features. */
void model_announce_features(void);

/* QEMU raises an invalid opcode for a permitted rdpmc. True if that was the cause. */
bool model_emulate_rdpmc(struct pt_regs *regs);

bool model_refuses(const struct perf_event *event);

/* In place of the instructions; see redirect.h. */
u64 model_read(u32 msr);
void model_write(u32 msr, u64 value);
u64 model_rdpmc(u32 index);
void model_cpuid(u32 leaf, u32 *eax, u32 *ebx, u32 *ecx, u32 *edx);
void model_take_nmis(int (*handler)(unsigned int, struct pt_regs *));

#endif
