/* The expected values are differences between the first and the last recorded scrape, and the
 * sizes of the loops in guest-load. */
#include "recorded.h"

#include "history.h"

#define WEB "/system.slice/web.service"
#define HOG "/system.slice/hog.service"

#define expect(panel, row, value) expect_at(__LINE__, &board, panel, row, value)
/* For the sizes of the loops, to which a program's start adds a little. */
#define check_near(value, size) check_range(value, 0.98 * (size), 1.02 * (size))

static struct span whole, poor;

static void expect_at(int line, const struct board *board, const char *panel, const char *row,
                      double expected)
{
    double shown = board_value(board, panel, row);

    if (!(fabs(shown - expected) <= 1e-6 * expected))
        check_failed(__FILE__, line, "\"%s\" shows %g instead of %g", panel, shown, expected);
}

static double busy(struct span host, const char *count)
{
    return span_rise(host, "pmu_cpu_%s_total{state=\"busy\"}", count);
}

static double both(const char *count)
{
    return busy(whole, count) + busy(poor, count);
}

static double web(const char *count)
{
    return cgroup_rise(whole, count, WEB);
}

static double hog(const char *count)
{
    return cgroup_rise(whole, count, HOG);
}

static double cost(struct span host)
{
    return span_rise(host, "pmu_agent_overhead_seconds_total");
}

static double poor_coverage(void)
{
    return span_rise(poor, "pmu_event_running_seconds_total{event=\"cycles\"}") /
           span_rise(poor, "pmu_event_enabled_seconds_total{event=\"cycles\"}");
}

static double poor_losses(void)
{
    return span_rise(poor, "pmu_agent_lost_seconds_total{reason=\"unknown_cgroup\"}");
}

static double whole_host(const char *count)
{
    return busy(whole, strcmp(count, "cpu_seconds") == 0 ? "seconds" : count);
}

static double ipc(double (*of)(const char *))
{
    return of("instructions") / of("cycles");
}

static double mpki(double (*of)(const char *))
{
    return 1000 * of("cache_misses") / of("instructions");
}

static void expect_consumer(struct board board, const char *table, const char *row,
                            double (*of)(const char *))
{
    expect(table, row, of("cpu_seconds") / RECORDING_SECONDS);
    expect(format("%s:B", table), row, of("wait_seconds") / RECORDING_SECONDS);
    expect(format("%s:C", table), row, ipc(of));
    expect(format("%s:D", table), row, mpki(of));
}

/* The bands of a graph add up to the whole, however few of them have a name. */
static void expect_bands(struct board board, const char *panel, double total)
{
    board.top = "1";
    check_equal(board_rows(&board, panel), 1);
    check_range(board_sum(&board, panel) + board_sum(&board, format("%s:B", panel)),
                (1 - 1e-6) * total / RECORDING_SECONDS, (1 + 1e-6) * total / RECORDING_SECONDS);
}

static void expect_switches_and_faults(struct board board, double (*of)(const char *))
{
    expect("Context switches and page faults", "", of("context_switches") / RECORDING_SECONDS);
    expect("Context switches and page faults:B", "", of("page_faults") / RECORDING_SECONDS);
}

static void check_fleet(struct board board)
{
    expect("Hosts", "", 2);
    expect("With a PMU", "", 2);
    expect("CPUs in use", "", both("seconds") / RECORDING_SECONDS);
    expect("Agent's cost", "", (cost(whole) + cost(poor)) / both("seconds"));
    expect("CPUs by workload", "web.service", web("cpu_seconds") / RECORDING_SECONDS);
    expect("CPUs by process name", "web",
           (comm_rise(whole, "cpu_seconds", "web") + comm_rise(poor, "cpu_seconds", "web")) /
               RECORDING_SECONDS);
    expect_bands(board, "CPUs by workload", both("seconds"));
    expect_bands(board, "CPUs by process name", both("seconds"));
    expect_bands(board, "Waiting for a CPU", both("wait_seconds"));
    expect_consumer(board, "Workloads", "hog.service", hog);
    expect_consumer(board, "Busiest hosts", "whole", whole_host);
    expect("Waiting for a CPU", "poor", busy(poor, "wait_seconds") / RECORDING_SECONDS);
    expect_switches_and_faults(board, both);

    /* The poor host counts cycles but no instructions, and must not lower these. */
    check_near(board_value(&board, "IPC", ""), 0.5);
    expect("Instructions per cycle", "", ipc(whole_host));
    expect("Misses per thousand instructions", "", mpki(whole_host));
    expect("IPC against baseline", "whole web.service", 0.25);
    expect("Cache-heavy workloads", "whole hog.service", hog("cache_misses") / RECORDING_SECONDS);

    expect("Lowest coverage", "cycles", poor_coverage());
    expect("Estimated CPU time", "", both("estimated_seconds") / both("seconds"));
    expect("Lost counts", "unknown_cgroup", poor_losses() / both("seconds"));
    expect("Agent's CPU", "poor", cost(poor) / RECORDING_SECONDS);
    expect("Events not counted", "branches", 1);
    board_check_all_were_read(&board);
    assert_string_equal(board_choices(&board, "job"), "[\"day\",\"new\"]");
}

static void expect_scope(struct board board, const char *table, const char *row,
                         double (*rise)(struct span, const char *, const char *))
{
    expect(table, row, rise(whole, "cpu_seconds", row) / RECORDING_SECONDS);
    expect(format("%s:B", table), row, rise(whole, "context_switches", row) / RECORDING_SECONDS);
    expect(format("%s:C", table), row, rise(whole, "page_faults", row) / RECORDING_SECONDS);
}

static void check_host(struct board board)
{
    board.instance = "whole";
    expect("CPUs counted", "", 1);
    expect("CPUs in use", "", busy(whole, "seconds") / RECORDING_SECONDS);
    expect("IPC", "", ipc(whole_host));
    expect("Agent's cost", "", cost(whole) / RECORDING_SECONDS);
    expect("CPUs by workload", "hog.service", hog("cpu_seconds") / RECORDING_SECONDS);
    expect("CPUs by process name", "web",
           comm_rise(whole, "cpu_seconds", "web") / RECORDING_SECONDS);
    expect_bands(board, "CPUs by workload", busy(whole, "seconds"));
    expect_bands(board, "CPUs by process name", busy(whole, "seconds"));
    expect_bands(board, "Waiting for a CPU", busy(whole, "wait_seconds"));
    expect_consumer(board, "Workloads", "web.service", web);
    expect_scope(board, "Cgroups", HOG, cgroup_rise);
    expect_scope(board, "Process names", "api", comm_rise);
    expect("Waiting for a CPU", "web.service", web("wait_seconds") / RECORDING_SECONDS);
    expect_switches_and_faults(board, whole_host);
    check_near(board_value(&board, "Instructions per cycle", "shop/api"), 0.5);
    expect("Misses per thousand instructions", "", mpki(whole_host));
    expect("IPC against baseline", "whole web.service", 0.25);
    check_near(board_value(&board, "Cache-heavy neighbours", "hog.service") * RECORDING_SECONDS,
               3 * 5000);
    expect("Miss rates", "", busy(whole, "cache_misses") / busy(whole, "cache_references"));
    expect("Miss rates:B", "", busy(whole, "branch_misses") / busy(whole, "branches"));
    expect("Counted events", "", busy(whole, "instructions") / RECORDING_SECONDS);
    expect("Coverage", "cycles whole", 1);

    board.instance = "poor";
    check_equal(board_rows(&board, "IPC"), 0);
    expect("Coverage", "cycles poor", poor_coverage());
    expect("Estimated CPU time", "", busy(poor, "estimated_seconds") / busy(poor, "seconds"));
    expect("Lost counts", "unknown_cgroup", poor_losses() / busy(poor, "seconds"));
    expect("Agent's CPU", "", cost(poor) / RECORDING_SECONDS);
    expect("CPU time with no cgroup of its own", "(unknown)",
           cgroup_rise(poor, "cpu_seconds", "(unknown)") / busy(poor, "seconds"));
    expect("Series left out", "comm",
           metrics_sum(poor.after, "pmu_agent_omitted_series{scope=\"comm\"}"));
    board_check_all_were_read(&board);
    assert_string_equal(board_choices(&board, "instance"), "[\"poor\",\"whole\"]");
    check_contains(board_choices(&board, "event"), "\"instructions\"");
    assert_string_equal(board_choices(&board, "misses"), "[\"branch_misses\",\"cache_misses\"]");
}

static void check_workload(struct board board)
{
    board.workload = "shop/api";
    check_near(board_value(&board, "Counted events", "") * RECORDING_SECONDS, 150e6);

    board.workload = "web.service";
    check_near(board_value(&board, "Counted events", "") * RECORDING_SECONDS, 3 * 200e6);
    expect("Hosts", "", 1);
    expect("CPUs in use", "", web("cpu_seconds") / RECORDING_SECONDS);
    expect("IPC", "", ipc(web));
    expect("Cache MPKI", "", mpki(web));
    expect("CPUs by host", "whole", web("cpu_seconds") / RECORDING_SECONDS);
    expect("Waiting for a CPU", "whole", web("wait_seconds") / RECORDING_SECONDS);
    expect_bands(board, "CPUs by host", web("cpu_seconds"));
    expect_bands(board, "Waiting for a CPU", web("wait_seconds"));
    expect_consumer(board, "Busiest hosts", "whole", web);
    expect("Busiest neighbours", "whole hog.service", hog("cpu_seconds") / RECORDING_SECONDS);
    expect_switches_and_faults(board, web);
    expect("Instructions per cycle", "whole", ipc(web));
    expect("Instructions per cycle:B", "m", 2);
    expect("Misses per thousand instructions", "", mpki(web));
    expect("IPC against baseline", "whole web.service", 0.25);
    expect("Lowest coverage", "cycles", 1); /* it does not run on the poor host */
    expect("Estimated CPU time", "", 0);
    expect("Agent's CPU", "", cost(whole) / RECORDING_SECONDS);

    board.top = "1";
    expect("Cache-heavy neighbours", "whole hog.service", hog("cache_misses") / RECORDING_SECONDS);
    check_equal(board_rows(&board, "Cache-heavy neighbours"), 1);
    board_check_all_were_read(&board);
    check_contains(board_choices(&board, "workload"), "\"shop/api\"");
    assert_string_equal(board_choices(&board, "instance"), "[\"whole\"]");
}

void check_recorded_panels(const struct server *server, const char *job, struct span whole_span,
                           struct span poor_span, struct time_range range)
{
    whole = whole_span;
    poor = poor_span;
    check_fleet(board_open(server, "fleet", job, range));
    check_host(board_open(server, "host", job, range));
    check_workload(board_open(server, "workload", job, range));
}
