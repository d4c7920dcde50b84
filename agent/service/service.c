#include "service/service.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/signalfd.h>

#include "account/collector.h"
#include "base/clock.h"
#include "base/kernel.h"
#include "base/log.h"
#include "export/channel.h"
#include "export/page.h"

#define FRESH_NS (250 * NS_PER_MS)

#define AT(field) offsetof(struct service_settings, field)
const struct option_spec service_options[] = {
    {"interval", 0, "TIME", option_period, AT(interval_ns), "1s",
     "Time between drains; a scrape drains too"},
    {"socket", 0, "PATH", option_string, AT(socket), "/run/pmu-agent/control",
     "Unix socket for pmu-top and pmuctl, or none"},
    {0},
};

struct service {
    const struct service_settings *settings;
    struct http_process http;
    struct collector *collector;
    struct totals totals;
    struct page page;
    bool page_is_current;
    int signals;
};

static void drain(struct service *service)
{
    totals_add(&service->totals, collector_drain(service->collector));
    service->page_is_current = false;
}

static uint64_t own_cpu_ns(const struct service *service)
{
    clockid_t http_clock;
    uint64_t ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);

    return ns +
           (clock_getcpuclockid(service->http.pid, &http_clock) ? 0 : clock_read_ns(http_clock));
}

static void refresh_page(struct service *service)
{
    if (clock_now_ns() - service->totals.latest->time_ns >=
        MIN(FRESH_NS, service->settings->interval_ns))
        drain(service);
    if (!service->page_is_current)
        service->page_is_current =
            page_render(&service->page, &service->totals, own_cpu_ns(service)) == 0;
}

static int answer_http(struct service *service, struct error *error)
{
    struct channel_reply reply = {.fd = -1};
    int request = channel_receive_request(service->http.channel);

    if (request == CHANNEL_PAGE) {
        refresh_page(service);
        reply = (struct channel_reply){service->page.number, service->page.fd};
    }
    if (request < 0 || channel_send_reply(service->http.channel, &reply) < 0)
        return error_set(error, EPIPE, "the HTTP process has ended");
    return 0;
}

static int serve(struct service *service, struct error *error)
{
    enum {
        SIGNALS,
        KERNEL,
        HTTP,
        SOURCES
    };
    struct pollfd sources[SOURCES] = {
        [SIGNALS] = {service->signals, POLLIN, 0},
        [KERNEL] = {collector_fd(service->collector), POLLIN, 0},
        [HTTP] = {service->http.channel, POLLIN, 0},
    };

    for (int result = 0;;) {
        uint64_t due_ns = service->totals.latest->time_ns + service->settings->interval_ns;
        struct timespec timeout = clock_timespec(due_ns - MIN(due_ns, clock_now_ns()));

        if (ppoll(sources, SOURCES, &timeout, NULL) < 0 && errno != EINTR)
            return error_set(error, errno, "cannot wait for work: %m");
        if (sources[SIGNALS].revents)
            return 0;
        if ((sources[KERNEL].revents && collector_attend(service->collector)) ||
            clock_now_ns() >= due_ns)
            drain(service);
        if (sources[HTTP].revents && (result = answer_http(service, error)) < 0)
            return result;
    }
}

/* The HTTP process inherits the mask, so a signal to the whole group ends both in order. */
static void block_signals(sigset_t *signals)
{
    sigemptyset(signals);
    sigaddset(signals, SIGINT);
    sigaddset(signals, SIGTERM);
    sigprocmask(SIG_BLOCK, signals, NULL);
    signal(SIGPIPE, SIG_IGN);
}

static int start(struct service *service, const struct count_request *request, struct error *error)
{
    sigset_t signals;
    int result = kernel_prepare(error);

    block_signals(&signals);
    if (result < 0 ||
        (result = http_process_start(&service->http, &service->settings->http, error)) < 0)
        return result;
    if ((service->signals = signalfd(-1, &signals, SFD_CLOEXEC)) < 0)
        return error_set(error, errno, "cannot watch for signals: %m");
    if ((result = collector_open(&service->collector, request, error)) < 0)
        return result;

    const struct snapshot *first = collector_drain(service->collector);

    totals_init(&service->totals, &service->settings->export, first->columns.count);
    totals_add(&service->totals, first);
    log_message("serving http://%s/metrics", listen_address_format(&service->http.address).text);
    return 0;
}

int service_run(const struct service_settings *settings, const struct count_request *request,
                struct error *error)
{
    struct service service = {
        .settings = settings, .http.channel = -1, .page.fd = -1, .signals = -1};
    int result = start(&service, request, error);

    if (result == 0)
        result = serve(&service, error);
    http_process_stop(&service.http);
    collector_closep(&service.collector);
    totals_destroy(&service.totals);
    closep(&service.page.fd);
    closep(&service.signals);
    return result;
}
