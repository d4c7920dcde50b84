#include "base/kernel.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/btf.h>
#include <string.h>
#include <sys/capability.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "base/resources.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

__attribute__((format(printf, 2, 0))) static int
print_if_verbose(enum libbpf_print_level level, const char *format, va_list arguments)
{
    return log_verbose && level != LIBBPF_DEBUG ? vfprintf(stderr, format, arguments) : 0;
}

static bool is_capable(cap_value_t capability)
{
    cap_t held = cap_get_proc();
    cap_flag_value_t value = CAP_CLEAR;

    cap_get_flag(held, capability, CAP_EFFECTIVE, &value);
    cap_free(held);
    return value == CAP_SET;
}

static void raise_limit(__rlimit_resource_t resource)
{
    struct rlimit limit;

    if (getrlimit(resource, &limit) == 0)
        setrlimit(resource, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

int kernel_prepare(struct error *error)
{
    if (!is_capable(CAP_SYS_ADMIN) && !(is_capable(CAP_BPF) && is_capable(CAP_PERFMON)))
        return error_set(error, EPERM,
                         "permission denied: counting needs CAP_BPF and CAP_PERFMON; run as root, "
                         "for example with sudo");
    if (access(KERNEL_BTF, R_OK) < 0)
        return error_set(error, errno,
                         "no BTF at " KERNEL_BTF ": use a kernel built with "
                         "CONFIG_DEBUG_INFO_BTF=y and, in a container, mount the host's /sys");

    libbpf_set_print(print_if_verbose);
    raise_limit(RLIMIT_NOFILE);  /* two for each event and CPU */
    raise_limit(RLIMIT_MEMLOCK); /* for perf's rings, once other tools have the user's allowance */
    return resources_check(error);
}

/* Reads only the names. libbpf parses the types when it loads, and does not share them. */
bool kernel_has_btf_name(const char *name)
{
    CLEANUP(fclosep) FILE *file = fopen(KERNEL_BTF, "re");
    CLEANUP(freep) char *found = nullptr;
    struct btf_header header;
    size_t size = 0;

    if (!file || fread(&header, sizeof(header), 1, file) != 1 ||
        fseek(file, (long)header.hdr_len + header.str_off, SEEK_SET) != 0)
        return false;
    while (getdelim(&found, &size, '\0', file) > 0 && strcmp(found, name) != 0)
        continue;
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not see the cleanup */
    return !feof(file) && !ferror(file);
}

/* By trial, since libbpf 1.1's own probe misreads the refusal of Linux 6.12. */
bool kernel_forbids_probe_reads(void)
{
    static const struct bpf_insn read_nothing[] = {
        {BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_1, BPF_REG_10, 0, 0},
        {BPF_ALU64 | BPF_ADD, BPF_REG_1, 0, 0, -8},
        {BPF_ALU64 | BPF_MOV, BPF_REG_2, 0, 0, 8},
        {BPF_ALU64 | BPF_MOV, BPF_REG_3, 0, 0, 0},
        {BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_probe_read_kernel},
        {BPF_JMP | BPF_EXIT, 0, 0, 0, 0},
    };
    CLEANUP(closep)
    int fd = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, nullptr, "GPL", read_nothing,
                           ARRAY_SIZE(read_nothing), nullptr);

    return fd == -EINVAL;
}

void *kernel_map_array(const struct bpf_map *map, size_t size)
{
    void *memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, bpf_map__fd(map), 0);

    return memory == MAP_FAILED ? nullptr : memory;
}

int kernel_explain(int result, const char *what, struct error *error)
{
    const char *remedy = "Linux 5.15 or later is needed; --verbose shows the details";

    if (result == -EPERM)
        remedy = "run as root of the host, with bpf(2) allowed by seccomp and lockdown";
    else if (result == -EINVAL && kernel_forbids_probe_reads())
        remedy = "they read kernel memory, which lockdown=confidentiality forbids; "
                 "lockdown=integrity allows it";
    else if (result == -ENOMEM)
        remedy = "raise the memory limit, or lower --max-records";
    else if (result == -EMFILE)
        remedy = "raise the descriptor limit (ulimit -n, LimitNOFILE=)";
    return error_set(error, -result, "cannot %s the BPF programs: %s; %s", what, strerror(-result),
                     remedy);
}
