/* Makes the kernel seem one of those that refuse bpf_perf_event_read_value. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/bpf.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/syscall.h>

long syscall(long number, ...);

static bool calls_the_helper(const union bpf_attr *load)
{
    const struct bpf_insn *code = (const struct bpf_insn *)load->insns;

    for (__u32 i = 0; i < load->insn_cnt; i++)
        if (code[i].code == (BPF_JMP | BPF_CALL) && !code[i].src_reg &&
            code[i].imm == BPF_FUNC_perf_event_read_value)
            return true;
    return false;
}

long syscall(long number, ...)
{
    long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    long words[6];
    va_list arguments;

    va_start(arguments, number);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    if (number == SYS_bpf && (int)words[0] == BPF_PROG_LOAD &&
        calls_the_helper((const union bpf_attr *)words[1])) {
        fputs("refused a program\n", stderr);
        errno = EINVAL;
        return -1;
    }
    return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
