#include "profile/run.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/signals.h"
#include "profile/sampler.h"

/* Short, since a container's files can be reached only while its process lives. */
#define DRAIN_NS (50 * NS_PER_MS)
#define TERMINAL_PROGRESS_NS NS_PER_SECOND
#define LOG_PROGRESS_NS (10 * NS_PER_SECOND)

struct run {
    const struct profile_settings *settings;
    struct profile_plan plan;
    struct output output;
    struct selection selection;
    struct profile profile;
    struct sampler sampler;
    int signal_fd; /* never read, so that a signal is still there to pass on to a command */
    sigset_t usual_mask;
    char *title;
    bool timed_out;
};

static void run_destroy(struct run *run)
{
    sampler_close(&run->sampler);
    profile_destroy(&run->profile);
    output_close(&run->output);
    selection_close(&run->selection);
    profile_plan_destroy(&run->plan);
    closep(&run->signal_fd);
    free(run->title);
}

static char *make_title(const struct run *run)
{
    const struct profile_plan *plan = &run->plan;
    char rate[64], title[1024];

    if (plan->frequency || plan->events[0]->kind == EVENT_CLOCK)
        snprintf(rate, sizeof(rate), "at %.6g Hz",
                 plan->frequency ? (double)plan->frequency : 1e9 / (double)plan->period);
    else
        snprintf(rate, sizeof(rate), "with period %" PRIu64, plan->period);
    snprintf(title, sizeof(title), "%s %s in %s", plan->events[0]->spec, rate,
             run->selection.title);
    return name_clean(title);
}

static int prepare(struct run *run, struct error *error)
{
    const struct profile_settings *settings = run->settings;
    struct selection_settings selection = settings->selection;
    int result = profile_plan_make(&run->plan, &settings->sampling, error)
                     ?: output_open(&run->output, &settings->output, &settings->sampling, error);

    if (result < 0)
        return result;
    selection.divert_output = output_needs_stdout(&run->output);
    return selection_open(&run->selection, &selection, error);
}

static int start(struct run *run, struct error *error)
{
    run->title = make_title(run);
    /* Ctrl-\ asks a JVM for its threads, and should not end its profile. */
    run->signal_fd = signals_catch_endings(SIGQUIT, &run->usual_mask);

    int result = sampler_open(&run->sampler, &run->plan, &run->selection, &run->profile, error);

    if (result < 0)
        return result;
    selection_read(&run->selection, &run->profile.spaces);
    if ((result = sampler_start(&run->sampler, error)) < 0)
        return result;
    log_message("sampling %s; Ctrl-C ends it and writes the report", run->title);
    return run->selection.child.pid ? child_release(&run->selection.child, error) : 0;
}

static void show_progress(const struct run *run, uint64_t elapsed_ns, bool in_place)
{
    struct profile_cpu totals = sampler_totals(&run->sampler);
    char limit[32] = "";

    if (run->settings->duration_ns)
        snprintf(limit, sizeof(limit), " of %.0f", (double)run->settings->duration_ns / 1e9);
    fprintf(stderr, "%s%s: %.0f%s s, %llu samples, %u stacks, %llu lost%s", in_place ? "\r" : "",
            program_invocation_short_name, (double)elapsed_ns / 1e9, limit,
            totals.samples - totals.lost_samples, HASH_COUNT(run->profile.stacks),
            totals.lost_samples, in_place ? "\033[K" : "\n");
}

/* A command has the terminal too, so beside it progress takes whole lines. */
static void collect(struct run *run)
{
    const struct child *command = &run->selection.child;
    struct pollfd waits[] = {
        {run->signal_fd, POLLIN, 0},
        {command->pid ? command->ended_fd : run->selection.pid_fd, POLLIN, 0},
        {perf_buffer__epoll_fd(run->sampler.stream.rings), POLLIN, 0},
    };
    bool in_place = isatty(STDERR_FILENO) && !command->pid;
    uint64_t step_ns = in_place ? TERMINAL_PROGRESS_NS : LOG_PROGRESS_NS, progress_ns = step_ns;
    uint64_t limit_ns = run->settings->duration_ns ?: UINT64_MAX;

    while (!waits[0].revents && !waits[1].revents) {
        uint64_t elapsed_ns = clock_now_ns() - run->sampler.started_ns;

        if ((run->timed_out = elapsed_ns >= limit_ns))
            break;
        if (elapsed_ns >= progress_ns) {
            show_progress(run, elapsed_ns, in_place);
            progress_ns = elapsed_ns - elapsed_ns % step_ns + step_ns;
        }

        struct timespec timeout = clock_timespec(MIN(DRAIN_NS, limit_ns - elapsed_ns));

        ppoll(waits, ARRAY_SIZE(waits), &timeout, nullptr);
        stream_drain(&run->sampler.stream);
        if (command->pid)
            child_reap_orphans(command->pid);
    }
    if (in_place)
        fputs("\r\033[K", stderr);
}

static int sample_and_report(struct run *run, struct error *error)
{
    int result = start(run, error);
    struct profile_report report = {&run->profile, &run->plan, run->title,
                                    clock_read_ns(CLOCK_REALTIME),
                                    .row_limit = run->settings->output.row_limit};

    if (result < 0)
        return result;
    collect(run);
    result = sampler_stop(&run->sampler, error);
    if (run->selection.child.pid)
        sigprocmask(SIG_SETMASK, &run->usual_mask, nullptr);
    if (run->selection.child.pid && run->timed_out)
        kill(run->selection.child.pid, SIGTERM);
    if (result < 0)
        return result;
    report.elapsed_ns = run->sampler.elapsed_ns;
    sampler_drop_silent_events(&run->sampler, &run->plan);
    sampler_name_kernel(&run->sampler);
    profile_name(&run->profile, run->settings->output.by_pid);
    result = output_write(&run->output, &report, error);
    sampler_log_outcome(&run->sampler);
    if (result == 0 && run->output.path)
        log_message("wrote %s", run->output.path);
    sampler_close(&run->sampler);
    return result;
}

int profile_run(const struct profile_settings *settings)
{
    CLEANUP(run_destroy)
    struct run run = {settings, .selection = {.pid_fd = -1, .cgroup_fd = -1}, .signal_fd = -1};
    struct child *child = &run.selection.child;
    struct error error;
    int result = prepare(&run, &error);

    if (result < 0) {
        log_message("%s", error.text);
        return result == -EINVAL ? EXIT_USAGE : EXIT_RUNTIME;
    }
    if (sample_and_report(&run, &error) < 0) {
        log_message("%s", error.text);
        /* One that could not be run has been reaped, and has a shell's status for that. */
        return settings->selection.command && !child->pid ? child->exit_status : EXIT_RUNTIME;
    }
    return settings->selection.command && !run.timed_out ? child_wait(child) : EXIT_SUCCESS;
}
