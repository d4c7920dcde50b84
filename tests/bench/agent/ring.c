#include "ring.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "../../system/support/test.h"
#include "figures.h"

constexpr int BATCH_SWITCHES = 1000;

/* One pipe's reading end, and the next one's writing end. */
struct member {
    int from, to;
};

static void *pass_on(void *argument)
{
    const struct member *member = argument;
    char byte;

    while (read(member->from, &byte, 1) == 1)
        check_call(write(member->to, &byte, 1));
    return nullptr;
}

static void run_members(void *argument)
{
    struct member *member = argument;

    for (struct member *other = member + 1; other->to; other++)
        worker_thread(pass_on, other);
    pass_on(member);
}

struct ring ring_start(unsigned size)
{
    struct member *members = sandbox_alloc((size + 1) * sizeof(*members));
    struct rlimit files;

    check_call(getrlimit(RLIMIT_NOFILE, &files));
    check_call(setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max}));
    for (unsigned i = 0; i < size; i++) {
        int ends[2];

        check_call(pipe2(ends, O_CLOEXEC));
        members[i].to = sandbox_keep_fd(ends[1]);
        members[(i + 1) % size].from = sandbox_keep_fd(ends[0]);
    }

    struct worker *partner = worker_start("ring", run_members, members + 1);

    worker_resume(partner);
    return (struct ring){size, members[0].to, members[0].from, partner->pid};
}

double ring_time(const struct ring *ring, unsigned milliseconds, uint64_t pace_ns)
{
    static struct figures batches;
    unsigned laps = pace_ns ? 1 : MAX(BATCH_SWITCHES / ring->size, 1);
    uint64_t span_ns = milliseconds * NS_PER_MS, next_ns = clock_now_ns(),
             end_ns = next_ns + span_ns;
    char byte = 0;

    batches.count = 0;
    for (uint64_t start_ns; (start_ns = clock_now_ns()) < end_ns;) {
        if (start_ns < next_ns)
            continue;
        next_ns += pace_ns;
        for (unsigned lap = 0; lap < laps; lap++)
            check(write(ring->start, &byte, 1) == 1 && read(ring->finish, &byte, 1) == 1, "%m");
        /* No more often than leaves room for the whole run. */
        if (start_ns - (end_ns - span_ns) >=
            batches.count * (span_ns / (ARRAY_SIZE(batches.values) - 1)))
            figures_add(&batches, (double)(clock_now_ns() - start_ns) / (laps * ring->size));
    }
    return figures_median(&batches);
}
