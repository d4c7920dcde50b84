#include "counter/registers.h"

#include <bpf/bpf.h>

#include "base/kernel.h"
#include "counter/perf.h"
#include "registers.skel.h"

int registers_open(struct registers_bpf **reader, struct error *error)
{
    *reader = registers_bpf__open_and_load();
    return *reader ? 0 : kernel_explain(-errno, "load", error);
}

void registers_close(struct registers_bpf *reader)
{
    registers_bpf__destroy(reader);
}

int registers_read(struct registers_bpf *reader, int event_fd, struct counter_registers *registers)
{
    LIBBPF_OPTS(bpf_test_run_opts, options);
    struct perf_reading reading;
    int result = perf_read(event_fd, &reading);

    reader->bss->event_fd = event_fd;
    if (result < 0 || (result = bpf_prog_test_run_opts(bpf_program__fd(reader->progs.locate_event),
                                                       &options)) < 0)
        return result;
    *registers = (struct counter_registers){
        .scheduled = reader->bss->scheduled,
        .index = reader->bss->counter_index,
#ifdef __x86_64__
        .control = reader->bss->config,
#else
        .control = reader->bss->config_base,
#endif
        .count = reading.count,
    };
    return options.retval ? -EFAULT : 0;
}
