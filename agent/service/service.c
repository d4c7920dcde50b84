#include "service/service.h"

#include <errno.h>
#include <signal.h>
#include <sys/param.h>
#include <systemd/sd-daemon.h>
#include <systemd/sd-event.h>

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

static int on_http(sd_event_source *source, int, uint32_t, void *context)
{
    struct service *service = context;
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
        return sd_event_exit(sd_event_source_get_event(source), -EPIPE);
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

static int on_time(sd_event_source *, uint64_t, void *context)
{
    struct service *service = context;
    struct error error;

    if (service->resume_ns && clock_now_ns() >= service->resume_ns &&
        service_pause(service, false, 0, &error) < 0)
        log_message("%s", error.text);
    if (clock_now_ns() >= next_drain_ns(service))
        service_drain(service);
    return 0;
}

/* Runs before each wait, since any request may have changed what is due. */
static int set_timer(sd_event_source *timer, void *context)
{
    const struct service *service = context;
    uint64_t due_ns = MIN(next_drain_ns(service), service->resume_ns ?: UINT64_MAX);
    uint64_t due_us = howmany(due_ns, NS_PER_US), set_us = 0;

    /* Setting it takes an overdue timer out of the queue, where a busy client would keep it last.
     */
    sd_event_source_get_time(timer, &set_us);
    return set_us == due_us ? 0 : sd_event_source_set_time(timer, due_us);
}

static int on_notices(sd_event_source *, int, uint32_t, void *context)
{
    struct service *service = context;

    if (collector_attend(service->collector))
        service_drain(service);
    return 0;
}

static int on_control(sd_event_source *, int, uint32_t, void *server)
{
    control_server_attend(server);
    return 0;
}

/* A reload may replace the collector, and so the descriptor of its notices. */
static int on_hangup(sd_event_source *, const struct signalfd_siginfo *, void *notices)
{
    struct service *service = sd_event_source_get_userdata(notices);

    sd_event_source_set_enabled(notices, SD_EVENT_OFF);
    service_reload(service);
    sd_event_source_set_io_fd(notices, collector_fd(service->collector));
    return MIN(sd_event_source_set_enabled(notices, SD_EVENT_ON), 0);
}

static int serve(struct service *service, struct error *error)
{
    CLEANUP(sd_event_unrefp) sd_event *loop = nullptr;
    CLEANUP(sd_event_source_unrefp) sd_event_source *timer = nullptr;
    CLEANUP(sd_event_source_unrefp) sd_event_source *notices = nullptr;
    int control_fd = service->control.poll_fd, result;

    /* A signal with no handler ends the loop. */
    if ((result = sd_event_new(&loop)) < 0 ||
        (result = sd_event_add_time(loop, &timer, CLOCK_MONOTONIC, 0, 1, on_time, service)) < 0 ||
        (result = sd_event_source_set_enabled(timer, SD_EVENT_ON)) < 0 ||
        (result = sd_event_source_set_prepare(timer, set_timer)) < 0 ||
        (result = sd_event_add_io(loop, &notices, collector_fd(service->collector), EPOLLIN,
                                  on_notices, service)) < 0 ||
        (result = sd_event_add_io(loop, nullptr, service->http.channel, EPOLLIN, on_http,
                                  service)) < 0 ||
        (control_fd >= 0 && (result = sd_event_add_io(loop, nullptr, control_fd, EPOLLIN,
                                                      on_control, &service->control)) < 0) ||
        (result = sd_event_add_signal(loop, nullptr, SIGHUP, on_hangup, notices)) < 0 ||
        (result = sd_event_add_signal(loop, nullptr, SIGINT, nullptr, nullptr)) < 0 ||
        (result = sd_event_add_signal(loop, nullptr, SIGTERM, nullptr, nullptr)) < 0)
        return error_set(error, -result, "cannot make the event loop: %s%s", strerror(-result),
                         result == -EMFILE ? "; raise the limit (ulimit -n, LimitNOFILE=)" : "");
    log_message("serving %s://%s/metrics", service->http.scheme,
                listen_address_format(&service->http.address).text);
    sd_notify(0, "READY=1");
    if ((result = sd_event_set_watchdog(loop, true)) >= 0)
        result = sd_event_loop(loop);
    if (result == -EPIPE)
        return error_set(error, EPIPE, "the HTTP process has ended");
    return result < 0 ? error_set(error, -result, "cannot wait for work: %s", strerror(-result))
                      : 0;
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

    int result = start(&service, error) ?: serve(&service, error);

    stop(&service);
    return result;
}
