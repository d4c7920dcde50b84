#include "base/signals.h"

#include <sys/signalfd.h>

#include "base/cleanup.h"

int signals_catch_endings(sigset_t *usual_mask)
{
    sigset_t caught;

    sigemptyset(&caught);
    for (size_t i = 0; i < ARRAY_SIZE(ENDING_SIGNALS); i++) {
        struct sigaction action;

        /* A signal that is ignored, as under nohup, would arrive after all if it were blocked. */
        if (sigaction(ENDING_SIGNALS[i], nullptr, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&caught, ENDING_SIGNALS[i]);
    }
    sigprocmask(SIG_BLOCK, &caught, usual_mask);
    return signalfd(-1, &caught, SFD_CLOEXEC);
}
