#include "libpmu/thread_perf.h"

#include <errno.h>
#include <fcntl.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "counter/perf.h"
#include "event/modifier.h"

static bool opens(struct perf_event_attr attr, pid_t tid)
{
    attr.disabled = true;

    CLEANUP(closep) int fd = perf_open_attr(&attr, tid, -1, -1);

    return fd >= 0;
}

/* Whether the caller may count that thread at all, with that mode left in or out. */
static bool may_count(pid_t tid, bool kernel)
{
    const struct perf_event_attr dummy = {
        .size = sizeof(dummy),
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .exclude_kernel = !kernel,
    };

    return opens(dummy, tid);
}

static const char *remedy_denial(const struct event *event, pid_t tid)
{
    struct event user_only = *event;
    struct error ignored;

    user_only.exclude_kernel = true;
    if (!may_count(0, false))
        return "run as root, or set it to 2; a container must also allow perf_event_open";
    if (!may_count(tid, false))
        return "that thread is not yours to trace, so run as root";
    if (event->exclude_kernel || may_count(tid, true))
        return "run as root";
    return modifiers_check_modes(&user_only, false, &ignored) == 0
               ? "add :u to count user mode only, or set it to 1, or run as root"
               : "set it to 1, or run as root";
}

int thread_perf_explain(const struct event *event, const struct perf_event_attr *attr, pid_t tid,
                        int result, struct error *error)
{
    struct perf_event_attr counting = *attr;
    char level[16];

    counting.sample_period = 0;
    if (result == -ESRCH)
        return error_set(error, ESRCH, "there is no thread %d", tid);
    if (result == -EACCES || result == -EPERM) {
        file_read(level, sizeof(level), PERF_PARANOID_PATH);
        return error_set(error, EACCES,
                         "cannot count %s: permission denied, with kernel.perf_event_paranoid at "
                         "%s; %s",
                         event->spec, *level ? level : "an unknown level",
                         remedy_denial(event, tid));
    }
    if (attr->sample_period && perf_is_unsupported(result) && opens(counting, tid))
        return error_set(error, EOPNOTSUPP,
                         "%s can be counted here, but its PMU cannot interrupt at that period",
                         event->spec);
    return perf_explain(event, result, error);
}

int thread_perf_signal(int fd, pid_t tid, int signal, struct error *error)
{
    if (fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, tid}) < 0 ||
        fcntl(fd, F_SETSIG, signal) < 0 || fcntl(fd, F_SETFL, O_ASYNC) < 0)
        return error_set(error, errno, "cannot have overflows signal thread %d: %m", tid);
    return 0;
}
