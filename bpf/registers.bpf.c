/* Says where the kernel has put one of the caller's perf events. It runs only when asked to, and
 * reads the driver's own record, so a multiplexed event may have moved on by the time it returns.
 */
#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

char LICENSE[] SEC("license") = "GPL";

int event_fd;

int scheduled, counter_index;
__u64 config, config_base;

SEC("raw_tp")
int locate_event(void)
{
    struct task_struct *task = (struct task_struct *)bpf_get_current_task();
    struct file **files = BPF_CORE_READ(task, files, fdt, fd);
    struct file *file;

    if (bpf_probe_read_kernel(&file, sizeof(file), files + event_fd))
        return 1;

    struct perf_event *event = BPF_CORE_READ(file, private_data);

    scheduled = BPF_CORE_READ(event, state) == PERF_EVENT_STATE_ACTIVE;
    counter_index = BPF_CORE_READ(event, hw.idx);
    config = BPF_CORE_READ(event, hw.config);
    config_base = BPF_CORE_READ(event, hw.config_base);
    return 0;
}
