/* Forced into every file of arch/x86/events, so that the drivers talk to the model. */
#pragma once

#include <asm/cpu.h>
#include <asm/msr.h>
#include <asm/nmi.h>
#include <asm/processor.h>

#include "hooks.h"

#undef rdmsrl
#undef rdpmcl
#undef register_nmi_handler

#define rdmsrl(msr, value) ((value) = model_read(msr))
#define wrmsrl(msr, value) model_write(msr, value)
#define rdmsrl_safe(msr, to) (*(to) = model_read(msr), 0)
#define wrmsrl_safe(msr, value)                                                                    \
    ({                                                                                             \
        model_write(msr, value);                                                                   \
        0;                                                                                         \
    })
#define rdpmcl(index, value) ((value) = model_rdpmc(index))
#define cpuid(leaf, eax, ebx, ecx, edx) model_cpuid(leaf, eax, ebx, ecx, edx)
#define cpuid_ebx(leaf)                                                                            \
    ({                                                                                             \
        u32 words[4];                                                                              \
        model_cpuid(leaf, &words[0], &words[1], &words[2], &words[3]);                             \
        words[1];                                                                                  \
    })
#define register_nmi_handler(type, handler, flags, name)                                           \
    ({                                                                                             \
        model_take_nmis(handler);                                                                  \
        0;                                                                                         \
    })

/* CPU 0 is a P-core, and the rest are E-cores. */
#define get_this_hybrid_cpu_type() (smp_processor_id() ? 0x20 : 0x40)
