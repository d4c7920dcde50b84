#include "service/service.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <systemd/sd-daemon.h>

#include "base/clock.h"
#include "base/kernel.h"
#include "base/log.h"
#include "control/socket.h"
#include "http/channel.h"
#include "service/status.h"

#define FRESH_NS (250 * NS_PER_MS)
#define CLIENT_DRAIN_NS (5 * NS_PER_MS) /* the most often that clients can make us drain */

static uint64_t own_cpu_ns(const struct service *service)
{
    clockid_t http_clock;
    uint64_t ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);

    return ns +
           (clock_getcpuclockid(service->http.pid, &http_clock) ? 0 : clock_read_ns(http_clock));
}

static void drain_if_stale(struct service *service)
{
    if (clock_now_ns() - service->totals.latest->time_ns >=
        MIN(FRESH_NS, service->current->interval_ns))
        service_drain(service);
}

static int answer_http(struct service *service, struct error *error)
{
    struct channel_reply reply = {.fd = -1};
    int request = channel_receive_request(service->http.channel);

    if (request == CHANNEL_PAGE) {
        drain_if_stale(service);
        if (!service->page_is_current)
            service->page_is_current =
                page_render(&service->page, &service->totals, own_cpu_ns(service)) == 0;
        reply = (struct channel_reply){service->page.layout, service->page.fd};
    }
    if (request < 0 || channel_send_reply(service->http.channel, &reply) < 0)
        return error_set(error, EPIPE, "the HTTP process has ended");
    return 0;
}

static int obey(void *context, const struct control_request *request, char **answer,
                struct error *error)
{
    struct service *service = context;

    if (request->verb == CONTROL_PAUSE || request->verb == CONTROL_RESUME)
        return service_pause(service, request->verb == CONTROL_PAUSE, request->duration_ns, error);
    drain_if_stale(service);
    return service_status(service, request->verb == CONTROL_REGISTERS, answer, error);
}

static uint64_t next_drain_ns(const struct service *service)
{
    uint64_t period_ns = service->current->interval_ns;

    return service->totals.latest->time_ns +
           (service->control.drain_wanted ? MIN(period_ns, CLIENT_DRAIN_NS) : period_ns);
}

/* Does what is due, and returns when the next thing is. */
static uint64_t keep_time(struct service *service, uint64_t *watchdog_due_ns)
{
    uint64_t now_ns = clock_now_ns(), watchdog_us;
    struct error error;

    if (service->resume_ns && now_ns >= service->resume_ns &&
        service_pause(service, false, 0, &error) < 0)
        log_message("%s", error.text);
    if (now_ns >= next_drain_ns(service))
        service_drain(service);
    if (now_ns >= *watchdog_due_ns) {
        bool watched = sd_watchdog_enabled(0, &watchdog_us) > 0;

        sd_notify(0, "WATCHDOG=1");
        *watchdog_due_ns = watched ? now_ns + watchdog_us * 1000 / 3 : UINT64_MAX;
    }
    return MIN(MIN(next_drain_ns(service), *watchdog_due_ns), service->resume_ns ?: UINT64_MAX);
}

static int serve(struct service *service, int signals, struct error *error)
{
    enum {
        SIGNALS,
        KERNEL,
        HTTP,
        CONTROL,
        SOURCES
    };
    struct signalfd_siginfo received;
    uint64_t watchdog_due_ns = 0;

    for (int result = 0;;) {
        uint64_t due_ns = keep_time(service, &watchdog_due_ns);
        struct timespec timeout = clock_timespec(due_ns - MIN(due_ns, clock_now_ns()));
        struct pollfd sources[SOURCES] = {
            [SIGNALS] = {signals, POLLIN, 0},
            [KERNEL] = {collector_fd(service->collector), POLLIN, 0},
            [HTTP] = {service->http.channel, POLLIN, 0},
            [CONTROL] = {service->control.poll_fd, POLLIN, 0},
        };

        if (ppoll(sources, SOURCES, &timeout, nullptr) < 0 && errno != EINTR)
            return error_set(error, errno, "cannot wait for work: %m");
        if (sources[KERNEL].revents && collector_attend(service->collector))
            service_drain(service);
        if (sources[SIGNALS].revents && read(signals, &received, sizeof(received)) > 0) {
            if (received.ssi_signo != SIGHUP)
                return 0;
            service_reload(service);
        }
        if (sources[HTTP].revents && (result = answer_http(service, error)) < 0)
            return result;
        if (sources[CONTROL].revents)
            control_server_attend(&service->control);
    }
}

static int start(struct service *service, struct error *error)
{
    const struct configuration *configuration = service->started;
    const char *socket = configuration->socket;
    int result = kernel_prepare(error);

    /* The socket is checked first, since that names a second agent, and opened after the HTTP
     * process has started, which must not inherit it. */
    if (result < 0 || (socket && (result = control_socket_check(socket, error)) < 0) ||
        (result = http_process_start(&service->http, &configuration->http, error)) < 0 ||
        (socket && (result = control_server_open(&service->control, socket,
                                                 configuration->socket_group, error)) < 0) ||
        (result = collector_open(&service->collector, &configuration->request, error)) < 0)
        return result;
    service->started_ns = clock_now_ns();
    service_log_free_counters(service);

    const struct snapshot *first = collector_drain(service->collector);

    totals_init(&service->totals, &configuration->export, first->columns.count);
    totals_add(&service->totals, first);
    return 0;
}

static void stop(struct service *service)
{
    control_server_close(&service->control);
    http_process_stop(&service->http);
    collector_closep(&service->collector);
    totals_destroy(&service->totals);
    closep(&service->page.fd);
    service_release(service, TAKE_PTR(service->counting));
    service_release(service, TAKE_PTR(service->current));
    service_release(service, TAKE_PTR(service->started));
}

int service_run(struct configuration *configuration, struct error *error)
{
    struct service service = {
        .started = configuration,
        .current = configuration,
        .counting = configuration,
        .http.channel = -1,
        .control = {.poll_fd = -1, .handler = obey, .context = &service},
        .page.fd = -1,
    };
    sigset_t handled;

    /* The HTTP process inherits the mask, so a signal to the whole group ends both in order. */
    sigemptyset(&handled);
    sigaddset(&handled, SIGINT);
    sigaddset(&handled, SIGTERM);
    sigaddset(&handled, SIGHUP);
    sigprocmask(SIG_BLOCK, &handled, nullptr);
    signal(SIGPIPE, SIG_IGN);

    int result = start(&service, error);
    CLEANUP(closep) int signals = signalfd(-1, &handled, SFD_CLOEXEC);

    if (result == 0 && signals < 0)
        result = error_set(error, errno, "cannot watch for signals: %m");
    if (result == 0) {
        log_message("serving %s://%s/metrics", service.http.scheme,
                    listen_address_format(&service.http.address).text);
        sd_notify(0, "READY=1");
        result = serve(&service, signals, error);
    }
    stop(&service);
    return result;
}
