#include "base/kernel.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <string.h>
#include <sys/capability.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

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

int kernel_prepare(struct error *error)
{
    struct rlimit files;

    if (!is_capable(CAP_SYS_ADMIN) && !(is_capable(CAP_BPF) && is_capable(CAP_PERFMON)))
        return error_set(error, EPERM,
                         "permission denied: counting needs CAP_BPF and CAP_PERFMON; run as root, "
                         "for example with sudo");
    if (access(KERNEL_BTF, R_OK) < 0)
        return error_set(error, errno,
                         "no BTF at " KERNEL_BTF ": use a kernel built with "
                         "CONFIG_DEBUG_INFO_BTF=y and, in a container, mount the host's /sys");

    libbpf_set_print(print_if_verbose);
    /* Two for each event and CPU. */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    return resources_check(error);
}

void *kernel_map_array(const struct bpf_map *map, size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, bpf_map__fd(map), 0);

    return memory == MAP_FAILED ? NULL : memory;
}

int kernel_explain(int result, const char *what, struct error *error)
{
    const char *remedy = "Linux 5.15 or later is needed; --verbose shows the details";

    if (result == -EPERM)
        remedy = "run as root of the host, with bpf(2) allowed by seccomp and lockdown";
    else if (result == -ENOMEM)
        remedy = "raise the memory limit, or lower --max-records";
    else if (result == -EMFILE)
        remedy = "raise the descriptor limit (ulimit -n, LimitNOFILE=)";
    return error_set(error, -result, "cannot %s the BPF programs: %s; %s", what, strerror(-result),
                     remedy);
}
