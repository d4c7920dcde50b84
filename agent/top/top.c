#include "top/top.h"

#include <errno.h>
#include <poll.h>
#include <sys/param.h>

#include "account/collector.h"
#include "base/clock.h"
#include "top/print.h"

enum {
    TABLE_ROWS = 20
};

static int parse_scope(void *target, const char *text, struct error *error)
{
    int choice = option_choose(frame_scope_names, FRAME_SCOPE_COUNT, text, error);

    if (choice >= 0)
        *(enum frame_scope *)target = (enum frame_scope)choice;
    return choice;
}

#define AT(field) offsetof(struct top_settings, field)
const struct option_spec top_options[] = {
    {"by", 0, "SCOPE", parse_scope, AT(scope), "process", "process, thread, comm, cgroup or cpu"},
    {"delay", 'd', "TIME", option_period, AT(delay_ns), "1s", "Length of a frame"},
    {"frames", 'n', "N", option_count, AT(frames), "1", "Number of frames; 0 for no end"},
    {"limit", 0, "N", option_count, AT(limit), NULL, "Most rows; 0 for all [20; all in JSON]"},
    {"json", 0, NULL, option_flag, AT(json), NULL, "Print one JSON object a frame"},
    {"socket", 0, "PATH", option_string, AT(socket), NULL, "The agent to read from, or none"},
    {0},
};

/* Drains every second, as the agent does, and whenever the kernel asks. */
static void measure(struct collector *collector, struct frame *frame, uint64_t end_ns)
{
    struct pollfd kernel = {collector_fd(collector), POLLIN, 0};

    for (uint64_t drained_ns = clock_now_ns();;) {
        uint64_t due_ns = MIN(end_ns, drained_ns + NS_PER_SECOND);
        struct timespec timeout = clock_timespec(due_ns - MIN(due_ns, clock_now_ns()));

        if (ppoll(&kernel, 1, &timeout, NULL) > 0 && !collector_attend(collector))
            continue;

        const struct snapshot *snapshot = collector_drain(collector);

        frame_add(frame, snapshot);
        if ((drained_ns = snapshot->time_ns) >= end_ns)
            return;
    }
}

int top_run(const struct top_settings *settings, const struct count_request *request,
            struct error *error)
{
    CLEANUP(collector_closep) struct collector *collector = NULL;
    struct frame frame = {.scope = settings->scope};
    uint64_t limit =
        settings->limit == UINT64_MAX && !settings->json ? TABLE_ROWS : settings->limit;
    int result = collector_open(&collector, request, error);

    for (uint64_t i = 0; result == 0 && (!settings->frames || i < settings->frames); i++) {
        measure(collector, &frame, clock_now_ns() + settings->delay_ns);
        frame_sort(&frame);
        if (i > 0 && !settings->json)
            putchar('\n');
        (settings->json ? print_json : print_table)(stdout, &frame, limit);
        frame_clear(&frame);
        if (fflush(stdout) != 0)
            result = error_set(error, errno, "cannot write the results: %m");
    }
    return result;
}
