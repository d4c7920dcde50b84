#include "top/source.h"

#include <errno.h>
#include <poll.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/log.h"
#include "control/client.h"

#define REMEDY "; start it again, or count without it: --socket none"
#define RECONNECT_PAUSE_NS (100 * NS_PER_MS)

constexpr int PATIENCE_SECONDS = 10;

static int watch_agent(struct source *source, const char *path, struct error *error)
{
    CLEANUP(closep) int fd = control_connect(path, error);
    int result = fd < 0 ? fd : control_send(fd, "watch", error);

    if (result < 0 || (result = control_receive_snapshot(fd, &source->received, error)) < 0)
        return result;
    if (source->agent)
        close(source->agent_fd);
    source->agent = path;
    source->agent_fd = take_fd(&fd);
    source->asked_ns = 0;
    source->latest = &source->received;
    return 0;
}

static void drain_own(struct source *source)
{
    source->latest = source->counters->drain(source->counters->context);
}

static int connect_or_count(struct source *source, const struct top_settings *settings,
                            struct error *error)
{
    if (!settings->counts_alone) {
        int result = watch_agent(source, settings->socket ?: CONTROL_DEFAULT_PATH, error);

        if (result == 0 || settings->socket)
            return result;
        if (result != -ENOENT && result != -ECONNREFUSED)
            log_message("%s", error->text);
    }
    if ((source->counters_fd = source->counters->open(source->counters->context, error)) < 0)
        return source->counters_fd;
    drain_own(source);
    return 0;
}

int source_open(struct source *source, const struct top_settings *settings, struct error *error)
{
    unsigned scopes = settings->live ? EVERY_SCOPE : 1U << settings->scope;

    *source = (struct source){.delay_ns = settings->delay_ns, .counters = &settings->counters};
    source->ledger = ledger_new(&settings->choice, scopes, settings->live);
    snapshot_init(&source->received);

    int result = connect_or_count(source, settings, error);

    if (result == 0)
        source_restart(source);
    return result;
}

void source_close(struct source *source)
{
    if (source->agent)
        close(source->agent_fd);
    snapshot_destroy(&source->received);
    ledger_freep(&source->ledger);
}

void source_restart(struct source *source)
{
    ledger_restart(source->ledger, source->latest);
    source->due_ns = clock_now_ns() + source->delay_ns;
}

static enum source_event take(struct source *source, bool ends_frame)
{
    uint64_t now_ns = clock_now_ns();

    /* Frames keep their beat, but one that is late does not cut the next short. */
    if (ends_frame)
        source->due_ns = source->delay_ns +
                         (now_ns - source->due_ns < source->delay_ns / 8 ? source->due_ns : now_ns);
    if (source->discarding)
        return SOURCE_NOTHING;
    if (!frame_has_columns_of(&source->ledger->open, source->latest)) {
        source_restart(source);
        return SOURCE_CHANGED;
    }
    ledger_add(source->ledger, source->latest);
    if (!ends_frame)
        return SOURCE_NOTHING;
    ledger_turn(source->ledger, source->latest);
    return SOURCE_FRAME;
}

/* Returns whether `fd` is readable. */
static bool wait_for(int fd, int other_fd, uint64_t until_ns)
{
    struct pollfd fds[] = {{fd, POLLIN, 0}, {other_fd, POLLIN, 0}};
    uint64_t now_ns = clock_now_ns();
    struct timespec timeout = clock_timespec(MIN(until_ns - MIN(until_ns, now_ns), NS_PER_SECOND));

    return ppoll(fds, ARRAY_SIZE(fds), &timeout, nullptr) > 0 && fds[0].revents;
}

int source_reconnect(struct source *source, int other_fd, struct error *error)
{
    struct error cause;

    if (watch_agent(source, source->agent, &cause) == 0) {
        source->lost_ns = 0;
        source_restart(source);
        return SOURCE_CHANGED;
    }
    if (!source->lost_ns) {
        source->lost_ns = clock_now_ns();
        return SOURCE_LOST;
    }
    if (clock_now_ns() - source->lost_ns > PATIENCE_SECONDS * NS_PER_SECOND)
        return error_set(error, EPIPE, "%s: the agent has gone away" REMEDY, source->agent);
    wait_for(-1, other_fd, clock_now_ns() + RECONNECT_PAUSE_NS);
    return SOURCE_NOTHING;
}

/* Drains about every second, as the agent does, and whenever the kernel asks. */
static int step_alone(struct source *source, int other_fd)
{
    uint64_t drain_ns = source->latest->time_ns + NS_PER_SECOND;

    if (source->due_ns < drain_ns + NS_PER_SECOND / 2)
        drain_ns = source->due_ns;

    bool wanted = wait_for(source->counters_fd, other_fd, drain_ns) &&
                  source->counters->attend(source->counters->context);

    if (!wanted && clock_now_ns() < drain_ns)
        return SOURCE_NOTHING;
    drain_own(source);
    return (int)take(source, source->latest->time_ns >= source->due_ns);
}

static int step_with_agent(struct source *source, int other_fd, struct error *error)
{
    uint64_t until_ns =
        source->asked_ns ? source->asked_ns + PATIENCE_SECONDS * NS_PER_SECOND : source->due_ns;

    if (wait_for(source->agent_fd, other_fd, until_ns)) {
        int answers = control_receive_snapshot(source->agent_fd, &source->received, error);

        if (answers > 0)
            source->asked_ns = 0;
        return answers < 0 ? answers : (int)take(source, answers);
    }
    if (clock_now_ns() < until_ns)
        return SOURCE_NOTHING;
    /* We may have been suspended, rather than the agent silent. */
    if (source->asked_ns && wait_for(source->agent_fd, -1, 0))
        return SOURCE_NOTHING;
    if (source->asked_ns)
        return error_set(error, ETIMEDOUT, "the agent has not answered for %d seconds",
                         PATIENCE_SECONDS);
    source->asked_ns = clock_now_ns();
    return control_send(source->agent_fd, "drain", error);
}

int source_step(struct source *source, int other_fd, struct error *error)
{
    int result =
        source->agent ? step_with_agent(source, other_fd, error) : step_alone(source, other_fd);

    if (result < 0) {
        struct error cause = *error;

        error_format(error, "%s: %.800s%s", source->agent, cause.text,
                     result == -ENOBUFS ? "; pmu-top was stopped, or its output is read too slowly"
                                        : REMEDY);
    }
    return result;
}

void source_drain(struct source *source)
{
    drain_own(source);
    take(source, false);
}
