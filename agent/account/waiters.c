#include "account/waiters.h"

/* Of a wait that began before we did, only the rest is counted. */
static void set_wait_so_far(struct task_record *record, uint64_t started_ns)
{
    uint64_t wait_ns = record->last.of[LIFE_WAIT_NS] - record->first.of[LIFE_WAIT_NS];

    if (wait_ns > record->opened_ns - started_ns) {
        wait_ns = record->opened_ns - started_ns;
        record->first.of[LIFE_WAIT_NS] = record->last.of[LIFE_WAIT_NS] - wait_ns;
        record->flags |= RECORD_EARLY_WAIT;
    }
    record->charged.of[LIFE_WAIT_NS] = wait_ns;
    record->flags |= RECORD_WAITING;
}

void waiters_find(struct waiters *waiters, struct watched_cpu *cpus, size_t cpu_count,
                  const struct programs *programs)
{
    vector_empty(&waiters->found);
    for (struct watched_cpu *cpu = cpus; cpu < cpus + cpu_count; cpu++) {
        if (!cpu->flushed)
            continue;
        cpu->waits_shown_before_ns = cpu->waits_shown_ns;
        cpu->waits_shown_ns = 0;

        uint32_t count = cpu->online ? programs_find_waiters(programs, cpu->id) : 0;

        for (uint32_t i = 0; i < count; i++) {
            struct waiter *waiter = vector_extend(&waiters->found, 1);

            *waiter = (struct waiter){programs_waiter(programs, i), cpu};
            set_wait_so_far(&waiter->record, waiters->started_ns);
            cpu->waits_shown_ns += waiter->record.charged.of[LIFE_WAIT_NS];
        }
    }
}
