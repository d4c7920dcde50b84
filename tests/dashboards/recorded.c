/* The expected values are differences between the first and the last recorded scrape, and the
 * sizes of the loops in guest-load. */
#include "recorded.h"

#define WEB "/system.slice/web.service"
#define HOG "/system.slice/hog.service"

#define expect(panel, row, value) expect_at(__LINE__, &board, panel, row, value)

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
    return span_rise(poor, "pmu_agent_lost_total{reason=\"unknown_cgroup\"}");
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
    expect(table, row, of("cpu_seconds") / RANGE);
    expect(format("%s:B", table), row, of("wait_seconds") / RANGE);
    expect(format("%s:C", table), row, ipc(of));
    expect(format("%s:D", table), row, mpki(of));
}

/* The emulated CPU takes two cycles for every instruction, so IPC is always at its baseline. */
static void check_at_baseline(const struct board *board)
{
    check_close(board_value(board, "IPC against baseline", "whole web.service"), 1, 2);
}

static void check_fleet(struct board board)
{
    expect("Hosts", "", 2);
    expect("With a PMU", "", 2);
    expect("CPUs in use", "", both("seconds") / RANGE);
    expect("Agent's cost", "", (cost(whole) + cost(poor)) / both("seconds"));
    expect("CPUs by workload", "web.service", web("cpu_seconds") / INTERVAL);
    expect("CPUs by process name", "web",
           (comm_rise(whole, "cpu_seconds", "web") + comm_rise(poor, "cpu_seconds", "web")) /
               INTERVAL);
    expect_consumer(board, "Workloads", "hog.service", hog);
    expect_consumer(board, "Busiest hosts", "whole", whole_host);
    expect("Waiting for a CPU", "poor", busy(poor, "wait_seconds") / INTERVAL);
    expect("Context switches and page faults", "page_faults", both("page_faults") / INTERVAL);

    /* The poor host counts cycles but no instructions, and must not lower these. */
    check_close(board_value(&board, "IPC", ""), 0.5, 2);
    expect("Instructions per cycle", "", ipc(whole_host));
    expect("Misses per thousand instructions", "cache_misses", mpki(whole_host));
    check_at_baseline(&board);
    expect("Cache-heavy workloads", "whole hog.service", hog("cache_misses") / RANGE);

    expect("Lowest coverage", "cycles", poor_coverage());
    expect("Estimated CPU time", "", both("estimated_seconds") / both("seconds"));
    expect("Lost counts", "unknown_cgroup", poor_losses() / INTERVAL);
    expect("Agent's CPU", "poor", cost(poor) / INTERVAL);
    expect("Events not counted", "branches", 1);
    board_check_all_were_read(&board);
    assert_string_equal(board_choices(&board, "job"), "[\"guest\",\"live\"]");
}

static void expect_scope(struct board board, const char *table, const char *row,
                         double (*rise)(struct span, const char *, const char *))
{
    expect(table, row, rise(whole, "cpu_seconds", row) / RANGE);
    expect(format("%s:B", table), row, rise(whole, "context_switches", row) / RANGE);
    expect(format("%s:C", table), row, rise(whole, "page_faults", row) / RANGE);
}

static void check_host(struct board board)
{
    board.instance = "whole";
    expect("CPUs counted", "", 1);
    expect("CPUs in use", "", busy(whole, "seconds") / RANGE);
    expect("IPC", "", ipc(whole_host));
    expect("Agent's cost", "", cost(whole) / RANGE);
    expect("CPUs by workload", "hog.service", hog("cpu_seconds") / INTERVAL);
    expect("CPUs by process name", "web", comm_rise(whole, "cpu_seconds", "web") / INTERVAL);
    expect_consumer(board, "Workloads", "web.service", web);
    expect_scope(board, "Cgroups", HOG, cgroup_rise);
    expect_scope(board, "Process names", "api", comm_rise);
    expect("Waiting for a CPU", "web.service", web("wait_seconds") / INTERVAL);
    expect("Context switches and page faults", "context_switches",
           busy(whole, "context_switches") / INTERVAL);
    check_close(board_value(&board, "Instructions per cycle", "shop/api"), 0.5, 2);
    expect("Misses per thousand instructions", "cache_misses", mpki(whole_host));
    check_at_baseline(&board);
    check_close(board_value(&board, "Cache-heavy neighbours", "hog.service") * RANGE, 3 * 5000, 2);
    expect("Miss rates", "", busy(whole, "cache_misses") / busy(whole, "cache_references"));
    expect("Miss rates:B", "", busy(whole, "branch_misses") / busy(whole, "branches"));
    expect("Counted events", "instructions", busy(whole, "instructions") / INTERVAL);
    expect("Coverage", "cycles whole", 1);

    board.instance = "poor";
    check_equal(board_rows(&board, "IPC"), 0);
    expect("Coverage", "cycles poor", poor_coverage());
    expect("Estimated CPU time", "", busy(poor, "estimated_seconds") / busy(poor, "seconds"));
    expect("Lost counts", "unknown_cgroup", poor_losses() / INTERVAL);
    expect("Agent's CPU", "", cost(poor) / INTERVAL);
    expect("CPU time with no cgroup of its own", "(unknown)",
           cgroup_rise(poor, "cpu_seconds", "(unknown)") / busy(poor, "seconds"));

    double most_omitted = 0;

    for (const struct metrics *scrape = poor.after; scrape; scrape = scrape->previous)
        most_omitted =
            fmax(most_omitted, metrics_sum(scrape, "pmu_agent_omitted_series{scope=\"comm\"}"));
    expect("Series left out", "comm", most_omitted);
    board_check_all_were_read(&board);
    assert_string_equal(board_choices(&board, "instance"), "[\"poor\",\"whole\"]");
}

static void check_workload(struct board board)
{
    board.workload = "shop/api";
    check_close(board_value(&board, "Counted events", "instructions") * INTERVAL, 150e6, 2);

    board.workload = "web.service";
    check_close(board_value(&board, "Counted events", "instructions") * INTERVAL, 3 * 200e6, 2);
    expect("Hosts", "", 1);
    expect("CPUs in use", "", web("cpu_seconds") / RANGE);
    expect("IPC", "", ipc(web));
    expect("Cache MPKI", "", mpki(web));
    expect("CPUs by host", "whole", web("cpu_seconds") / INTERVAL);
    expect("Waiting for a CPU", "whole", web("wait_seconds") / INTERVAL);
    expect_consumer(board, "Busiest hosts", "whole", web);
    expect("Busiest neighbours", "whole hog.service", hog("cpu_seconds") / RANGE);
    expect("Context switches and page faults", "page_faults", web("page_faults") / INTERVAL);
    expect("Instructions per cycle", "whole", ipc(web));
    check_close(board_value(&board, "Instructions per cycle:B", "arm 0x41/0xd07"), 0.5, 2);
    expect("Misses per thousand instructions", "cache_misses", mpki(web));
    check_at_baseline(&board);
    expect("Lowest coverage", "cycles", 1); /* it does not run on the poor host */
    expect("Estimated CPU time", "", 0);
    expect("Agent's CPU", "", cost(whole) / INTERVAL);

    board.top = "1";
    expect("Cache-heavy neighbours", "whole hog.service", hog("cache_misses") / RANGE);
    check_equal(board_rows(&board, "Cache-heavy neighbours"), 1);
    board_check_all_were_read(&board);
    check_contains(board_choices(&board, "workload"), "\"shop/api\"");
    assert_string_equal(board_choices(&board, "instance"), "[\"whole\"]");
}

void check_recorded_panels(const struct server *server, struct span whole_span,
                           struct span poor_span)
{
    whole = whole_span;
    poor = poor_span;
    check_fleet(board_open(server, "fleet", "guest"));
    check_host(board_open(server, "host", "guest"));
    check_workload(board_open(server, "workload", "guest"));
}
