/* What differs between the two builds of the accounting programs. The one with WITH_KFUNCS is for
 * kernels that have the calls below, as 6.10 and later do.
 *
 * One object with weak symbols will not do: libbpf 1.1 looks for a missing one in the modules'
 * BTF, which takes CAP_SYS_ADMIN. */
#pragma once

#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#ifdef WITH_KFUNCS

extern void bpf_preempt_disable(void) __ksym;
extern void bpf_preempt_enable(void) __ksym;
extern void *bpf_rdonly_cast(const void *object, __u32 type) __ksym;

/* Such a kernel may preempt a tracepoint's program. */
#define preemption_off() bpf_preempt_disable()
#define preemption_on() bpf_preempt_enable()

/* Spares the verifier its searches at each load of a pointer, for a check when the load runs. */
#define UNTRUSTED(pointer)                                                                         \
    ((typeof(pointer))bpf_rdonly_cast(pointer, bpf_core_type_id_kernel(typeof(*(pointer)))))

/* For a pointer that is a plain number to the verifier. Lockdown allows this way. */
#define KERNEL_READ(pointer, field) (UNTRUSTED(pointer)->field)
#define KERNEL_READ_NAME(task, name) task_read_name(UNTRUSTED(task), name)

#else

#define preemption_off()
#define preemption_on()
#define UNTRUSTED(pointer) (pointer)
#define KERNEL_READ(pointer, field) BPF_CORE_READ(pointer, field)
#define KERNEL_READ_NAME(task, name) BPF_CORE_READ_INTO(name, task, comm)

#endif
