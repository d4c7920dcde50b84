/* A flush waits for its CPU, which may first have to wake. On a large machine, threads overlap
 * these waits. */
#include "account/flush.h"

#include <pthread.h>

constexpr int CPUS_PER_THREAD = 16;
constexpr int THREAD_LIMIT = 32;

struct flush_work {
    struct watched_cpu *cpus;
    size_t count, next;
    const struct cpu_context *context;
};

static void *flush_some(void *argument)
{
    struct flush_work *work = argument;

    for (size_t i; (i = __atomic_fetch_add(&work->next, 1, __ATOMIC_RELAXED)) < work->count;)
        if (!work->cpus[i].asleep)
            cpu_flush(&work->cpus[i], work->context);
    return nullptr;
}

void flush_all(struct watched_cpu *cpus, size_t count, const struct cpu_context *context)
{
    struct flush_work work = {cpus, count, 0, context};
    pthread_t threads[THREAD_LIMIT];
    size_t awake = 0, started = 0;

    for (size_t i = 0; i < count; i++) {
        cpus[i].flushed = false;
        cpus[i].asleep = !cpu_needs_flush(&cpus[i], context);
        awake += !cpus[i].asleep;
    }
    while (started < THREAD_LIMIT && (started + 2) * CPUS_PER_THREAD <= awake &&
           pthread_create(&threads[started], nullptr, flush_some, &work) == 0)
        started++;
    flush_some(&work);
    while (started > 0)
        pthread_join(threads[--started], nullptr);
}
