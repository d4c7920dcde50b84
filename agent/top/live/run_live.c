/* pmu-top --live. */
#include <errno.h>
#include <signal.h>
#include <sys/param.h>

#include "base/clock.h"
#include "top/live/screen.h"
#include "top/live/terminal.h"
#include "top/run.h"

/* So that the screen fills at once, whatever the delay. */
#define FIRST_FRAME_NS (250 * NS_PER_MS)

static int step(struct source *source, struct error *error)
{
    int event = source->lost_ns ? -EPIPE : source_step(source, STDIN_FILENO, error);

    return event == -EPIPE || event == -ENOBUFS ? source_reconnect(source, STDIN_FILENO, error)
                                                : event;
}

static int show(struct view *view, struct error *error)
{
    uint64_t frames = view->settings->frames;

    screen_draw(view);
    while (!view->quitting && !terminal_ending_signal()) {
        int event = step(view->source, error);

        if (event < 0)
            return event;
        /* The last frame gets its time on the screen too. */
        if (frames && view->source->ledger->frame_number > frames)
            break;
        if (event != SOURCE_NOTHING) {
            view_refresh(view);
            screen_draw(view);
        }
        /* What a key does may depend on what the one before it brought into view. */
        for (int key; !view->quitting && (key = terminal_read_key()) != PRESS_NONE;) {
            view_press(view, key);
            screen_draw(view);
        }
    }
    return 0;
}

int run_live(const struct top_settings *settings)
{
    CLEANUP(source_close) struct source source = {};
    CLEANUP(view_destroy) struct view view = {};
    struct error error;

    if (terminal_check(&error) < 0)
        return run_fail(EXIT_USAGE, &error);

    int status = run_open(&source, nullptr, settings);

    if (status != EXIT_SUCCESS)
        return status;
    if (terminal_open(&error) < 0)
        return run_fail(EXIT_RUNTIME, &error);
    source.due_ns = MIN(source.due_ns, clock_now_ns() + FIRST_FRAME_NS);
    view_init(&view, settings, &source);

    int result = show(&view, &error), ending = terminal_ending_signal();

    terminal_close();
    if (ending) {
        signal(ending, SIG_DFL);
        raise(ending);
    }
    return result < 0 ? run_fail(EXIT_RUNTIME, &error) : EXIT_SUCCESS;
}
