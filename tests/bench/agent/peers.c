/* A host with 10,000 processes, against process-exporter and top. */
#include <sys/resource.h>

#include "crowd.h"
#include "figures.h"
#include "subject.h"

constexpr int ROUNDS = 9;

#define CROWD {.processes = 10000, .threads_each = 1, .names = 100}

static struct command *start_exporter(struct agent *address)
{
    struct agent *placeholder = agent_start();

    /* It does not tell which port it got, so it takes one that was just free. */
    address->port = placeholder->port;
    command_stop(placeholder->command);
    write_text(scratch_path("exporter.yml"),
               "process_names:\n  - name: '{{.Comm}}'\n    cmdline: ['.+']\n");

    struct command *exporter =
        command_start(WORDS("prometheus-process-exporter", "-config.path",
                            scratch_path("exporter.yml"), "-threads=false", "-gather-smaps=false",
                            format("-web.listen-address=127.0.0.1:%u", address->port)),
                      nullptr);

    wait_until(strstr(read_text("/proc/net/tcp"), format(":%04X 00000000:0000 0A", address->port)),
               "process-exporter does not listen:\n%s", command_errors(exporter));
    return exporter;
}

/* As Prometheus asks. */
static void scrape(const struct agent *target)
{
    check_contains(agent_request(target, "GET /metrics HTTP/1.0\r\nAccept-Encoding: gzip\r\n\r\n"),
                   " 200 OK");
}

SYSTEM_TEST(scrape_and_memory_with_10000_processes, NEEDS_HOST)
{
    struct figures *ours = figures_new(), *theirs = figures_new(), *idle = figures_new();
    struct figures *our_memory = figures_new(), *their_memory = figures_new();
    struct agent *agent = default_agent("-e", usual_events(), "--min-age=1s"), address = {};
    struct crowd crowd = CROWD;

    suite_allow_seconds(600);
    crowd_start(&crowd);

    struct command *exporter = start_exporter(&address);

    /* Every process has then been seen, and the process scope is full. */
    crowd_stir(&crowd);
    scrape(&address);
    scrape(agent);
    for (int round = 0; round < ROUNDS; round++) {
        double start = process_cpu_seconds(exporter->pid);

        scrape(&address);
        figures_add(theirs, 1e3 * (process_cpu_seconds(exporter->pid) - start));
        start = agent_cpu_seconds(agent);
        sleep_ms(3000);
        figures_add(idle, 100 * (agent_cpu_seconds(agent) - start) / 3);
        scrape(agent);
        sleep_ms(300); /* so that the next scrape drains */
        start = agent_cpu_seconds(agent);
        scrape(agent);
        sleep_ms(20);
        figures_add(ours, 1e3 * (agent_cpu_seconds(agent) - start));
        figures_add(our_memory, agent_megabytes(agent));
        figures_add(their_memory, process_megabytes(exporter->pid));
    }

    double baseline = figures_print(theirs, "ms", "CPU per scrape, process-exporter");

    print_ratio("ours / theirs", figures_print(ours, "ms", "CPU per scrape, pmu-agent"), baseline,
                0.0005);
    print_ratio("ours / 0.05% of a core", figures_print(idle, "%", "CPU between scrapes"), 0.05, 1);
    baseline = figures_print(their_memory, "MB", "Memory, process-exporter");
    print_ratio("ours / theirs", figures_print(our_memory, "MB", "Memory, pmu-agent"), baseline,
                0.33);
}

static double children_cpu_ms(void)
{
    struct rusage usage;

    check_call(getrusage(RUSAGE_CHILDREN, &usage));
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e3 +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e3;
}

SYSTEM_TEST(one_table_with_10000_processes, NEEDS_HOST)
{
    struct figures *ours = figures_new(), *theirs = figures_new();
    struct crowd crowd = CROWD;

    suite_allow_seconds(600);
    crowd_start(&crowd);
    for (int round = 0; round < ROUNDS; round++) {
        double start = children_cpu_ms();

        command_run(0, "top", "-b", "-n1");
        figures_add(theirs, children_cpu_ms() - start);
        start = children_cpu_ms();
        command_run(0, "pmu-top", "--socket=none", "-e", usual_events());
        figures_add(ours, children_cpu_ms() - start);
    }

    double baseline = figures_print(theirs, "ms", "CPU of top -b -n1");

    print_ratio("ours / theirs", figures_print(ours, "ms", "CPU of pmu-top"), baseline, 0.1);
}
