/* Times pmu_read against a bare read(2) of the same group, in alternating rounds. */
#include <err.h>
#include <linux/perf_event.h>
#include <pmu/pmu.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/clock.h"

constexpr int ROUNDS = 201;
constexpr int READS = 2000;

static int open_bare_group(const struct pmu_config *config, int *fds)
{
    for (int i = 0; i < pmu_config_count(config); i++) {
        uint64_t type, code;

        pmu_config_get(config, i, PMU_TYPE, &type);
        pmu_config_get(config, i, PMU_CODE, &code);

        struct perf_event_attr attr = {
            .size = sizeof(attr),
            .type = (uint32_t)type,
            .config = code,
            .read_format = PERF_FORMAT_GROUP,
            .disabled = i == 0,
        };

        if ((fds[i] = (int)syscall(SYS_perf_event_open, &attr, 0, -1, i ? fds[0] : -1, 0)) < 0)
            err(EXIT_FAILURE, "perf_event_open");
    }
    return fds[0];
}

/* Each side counts only while it is timed, so that they never compete for the PMU. */
static double time_bare(int leader)
{
    uint64_t values[1 + PMU_EVENT_LIMIT];

    ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);

    uint64_t start = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

    for (int i = 0; i < READS; i++)
        if (read(leader, values, sizeof(values)) <= 0)
            err(EXIT_FAILURE, "read");

    uint64_t spent = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start;

    ioctl(leader, PERF_EVENT_IOC_DISABLE, 0);
    return (double)spent / READS;
}

static double time_ours(struct pmu_counters *counters)
{
    uint64_t counts[PMU_EVENT_LIMIT];

    pmu_start(counters);

    uint64_t start = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

    for (int i = 0; i < READS; i++)
        if (pmu_read(counters, counts, PMU_EVENT_LIMIT))
            errx(EXIT_FAILURE, "%s", pmu_last_error());

    uint64_t spent = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start;

    pmu_stop(counters);
    return (double)spent / READS;
}

static int compare(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;

    return (a > b) - (a < b);
}

static void print_spread(const char *what, double *values, int decimals)
{
    qsort(values, ROUNDS, sizeof(*values), compare);
    printf("  %s %.*f (%.*f to %.*f)", what, decimals, values[ROUNDS / 2], decimals,
           values[ROUNDS / 4], decimals, values[3 * ROUNDS / 4]);
}

static void compare_reads(const char *events)
{
    double ours[ROUNDS], bare[ROUNDS], ratios[ROUNDS];
    struct pmu_config *config;
    struct pmu_counters *counters;
    int fds[PMU_EVENT_LIMIT] = {-1};

    printf("%s\n", events);
    if (pmu_config_new(&config, events) || pmu_open(&counters, config, 0)) {
        printf("  not run: %s\n", pmu_last_error());
        pmu_config_free(config);
        return;
    }

    int leader = open_bare_group(config, fds);

    for (int round = 0; round < ROUNDS; round++) {
        ours[round] = time_ours(counters);
        bare[round] = time_bare(leader);
        ratios[round] = ours[round] / bare[round];
    }
    print_spread("pmu_read", ours, 0);
    print_spread("read(2)", bare, 0);
    print_spread("ratio", ratios, 3);
    putchar('\n');
    for (int i = 0; i < pmu_config_count(config); i++)
        close(fds[i]);
    pmu_close(counters);
    pmu_config_free(config);
}

int main(void)
{
    printf("libpmu: CPU nanoseconds a read; medians (and quartiles) of %d rounds of %d\n", ROUNDS,
           READS);
    compare_reads("minor-faults");
    compare_reads("minor-faults,major-faults,context-switches,task-clock");
    compare_reads("cycles,instructions");
    return EXIT_SUCCESS;
}
