#include "top/run.h"

#include <signal.h>

#include "base/log.h"

static volatile sig_atomic_t interrupted;

int run_fail(int exit_status, const struct error *error)
{
    log_message("%s", error->text);
    return exit_status;
}

int run_open(struct source *source, struct printer *printer, const struct top_settings *settings)
{
    struct error error;

    if (source_open(source, settings, &error) < 0)
        return run_fail(EXIT_RUNTIME, &error);
    if (top_settings_check_sort(settings, &source->ledger->open, &error) < 0)
        return run_fail(EXIT_USAGE, &error);
    if (printer && printer_open(printer, settings, &error) < 0)
        return run_fail(EXIT_RUNTIME, &error);
    return EXIT_SUCCESS;
}

static void note_interrupt(int number)
{
    interrupted = number;
}

/* The first Ctrl-C ends the frame early, so that what was measured is not lost. */
static void catch_interrupt(void)
{
    const struct sigaction action = {.sa_handler = note_interrupt,
                                     .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    struct sigaction inherited;

    if (sigaction(SIGINT, nullptr, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
        sigaction(SIGINT, &action, nullptr);
}

static int print_frames(struct source *source, struct printer *printer, struct error *error)
{
    for (uint64_t frames = printer->settings->frames; !frames || printer->printed < frames;) {
        bool last = interrupted;

        if (last)
            source->due_ns = 0;

        int event = source_step(source, -1, error);

        if (event == SOURCE_CHANGED)
            log_message("the agent counts other events now; starting the frame again");
        if (event < 0 ||
            (event == SOURCE_FRAME && printer_print(printer, source->ledger, error) < 0))
            return -1;
        if (event == SOURCE_FRAME && last)
            break;
    }
    return 0;
}

int run_frames(const struct top_settings *settings)
{
    CLEANUP(source_close) struct source source = {};
    CLEANUP(printer_close) struct printer printer = {};
    struct error error;
    int status = run_open(&source, &printer, settings);

    if (status != EXIT_SUCCESS)
        return status;
    printer.agent = source.agent;
    /* CSV has no place to say so, and the log of an agent is elsewhere. */
    if (settings->csv && source.agent)
        snapshot_log_unwatched(&source.latest->unwatched);
    catch_interrupt();
    if (print_frames(&source, &printer, &error) < 0)
        return run_fail(EXIT_RUNTIME, &error);
    /* So that a shell's loop stops too. */
    if (interrupted)
        raise(interrupted);
    return EXIT_SUCCESS;
}
