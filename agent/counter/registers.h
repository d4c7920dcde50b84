/* Which hardware counter an event sits on, and how that is programmed. */
#pragma once

#include <stdint.h>

#include "base/cleanup.h"
#include "base/error.h"

struct counter_registers {
    bool scheduled;
    int32_t index; /* the driver's; on x86, fixed counters start at 32 */
    uint64_t control, count;
};

struct registers_bpf;

int registers_open(struct registers_bpf **reader, struct error *error);
void registers_close(struct registers_bpf *reader);
DEFINE_CLEANUP(struct registers_bpf *, registers_close)

int registers_read(struct registers_bpf *reader, int event_fd, struct counter_registers *registers);
