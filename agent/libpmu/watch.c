#include "libpmu/watch.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "libpmu/failure.h"

/* In place of a thread's id. */
constexpr int VACANT = 0;
constexpr int RESERVED = -1; /* being filled, or in its handler */

/* Entries are used again but never freed, so a handler can always walk the list. */
struct watch {
    struct watch *next;
    _Atomic pid_t owner;
    int signal;
    watch_handler *handler;
    void *subject;
};

/* Real-time signals queue, and when the queue is full the kernel sends a fatal SIGIO instead. */
static const int signals[] = {SIGURG, SIGIO, SIGPROF, SIGVTALRM, SIGUSR1, SIGUSR2};

static struct watch *_Atomic watches;

int watch_check_signal(uint64_t signal)
{
    for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
        if (signal == (uint64_t)signals[i])
            return 0;
    return failure(ERANGE, "PMU_SIGNAL is SIGURG, SIGIO, SIGPROF, SIGVTALRM, SIGUSR1 or SIGUSR2");
}

static bool reserve(struct watch *watch, pid_t owner)
{
    /* The plain load keeps other threads' entries out of this CPU's way. */
    return watch->owner == owner && atomic_compare_exchange_strong(&watch->owner, &owner, RESERVED);
}

static void on_signal(int signal, siginfo_t *, void *ucontext)
{
    int saved_errno = errno;
    pid_t tid = gettid();

    for (struct watch *watch = watches; watch; watch = watch->next) {
        if (!reserve(watch, tid))
            continue;
        if (watch->signal == signal)
            watch->handler(watch->subject, ucontext);
        watch->owner = tid;
    }
    errno = saved_errno;
}

/* It stays for good, since a signal may still be on its way after the last pmu_close. */
static int install_handler(int signal)
{
    struct sigaction ours = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART}, old;

    sigaction(signal, nullptr, &old);
    if (old.sa_handler != SIG_DFL && old.sa_handler != SIG_IGN && old.sa_sigaction != on_signal)
        return failure(EADDRINUSE, "the program handles SIG%s itself; set PMU_SIGNAL to another",
                       sigabbrev_np(signal));
    /* Another of our signals, come meanwhile, would pass over the reserved entry. */
    sigemptyset(&ours.sa_mask);
    for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
        sigaddset(&ours.sa_mask, signals[i]);
    return sigaction(signal, &ours, nullptr) < 0 ? failure(errno, "sigaction: %m") : 0;
}

static struct watch *reserve_any(void)
{
    struct watch *watch;

    for (watch = watches; watch; watch = watch->next)
        if (reserve(watch, VACANT))
            return watch;
    if (!(watch = calloc(1, sizeof(*watch))))
        return nullptr;
    watch->owner = RESERVED;
    while (!atomic_compare_exchange_weak(&watches, &watch->next, watch))
        continue;
    return watch;
}

int watch_add(struct watch **added, int signal, watch_handler *handler, void *subject)
{
    int result = install_handler(signal);

    if (result < 0)
        return result;

    struct watch *watch = *added = reserve_any();

    if (!watch)
        return failure(ENOMEM, "out of memory");
    watch->signal = signal;
    watch->handler = handler;
    watch->subject = subject;
    watch->owner = gettid();
    return 0;
}

void watch_remove(struct watch *watch, bool forked)
{
    for (pid_t owner; !forked && ((owner = watch->owner) == RESERVED || !reserve(watch, owner));)
        sched_yield();
    watch->owner = VACANT;
}
