#include "base/signals.h"

#include <sys/signalfd.h>

#include "base/cleanup.h"

bool signal_is_ignored_hangup(int number)
{
    struct sigaction action;

    return number == SIGHUP && sigaction(number, nullptr, &action) == 0 &&
           action.sa_handler == SIG_IGN;
}

int signals_catch_endings(int spared, sigset_t *usual_mask)
{
    sigset_t caught;

    sigemptyset(&caught);
    for (size_t i = 0; i < ARRAY_SIZE(ENDING_SIGNALS); i++)
        if (ENDING_SIGNALS[i] != spared && !signal_is_ignored_hangup(ENDING_SIGNALS[i]))
            sigaddset(&caught, ENDING_SIGNALS[i]);
    sigprocmask(SIG_BLOCK, &caught, usual_mask);
    return signalfd(-1, &caught, SFD_CLOEXEC);
}
