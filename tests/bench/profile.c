/* What a profile costs, against perf record -g and perf report. */
#include <sys/resource.h>

#include "../system/support/profile.h"
#include "../system/support/test.h"
#include "agent/figures.h"

#define RECORD(data, ...)                                                                          \
    WORDS("perf", "record", "-g", "--no-buildid-cache", "-o", data, __VA_ARGS__)

static double reaped_ms(void)
{
    struct rusage usage;

    check_call(getrusage(RUSAGE_CHILDREN, &usage));
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e3 +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e3;
}

static double cpu_ms_of(const char *const *words)
{
    double before = reaped_ms();

    command_expect(command_start(words, nullptr), 0);
    return reaped_ms() - before;
}

/* With a `command`, what it takes alone is subtracted from both. */
static void compare(int rounds, const char *const *ours, const char *const *record,
                    const char *const *command, double target)
{
    struct figures *our_ms = figures_new(), *perf_ms = figures_new();
    const char *data = scratch_path("perf.data");

    if (command) {
        ours = words_join(ours, command);
        record = words_join(record, command);
    }
    suite_allow_seconds(600);
    while (rounds-- > 0) {
        double alone = command ? cpu_ms_of(command) : 0;

        figures_add(our_ms, cpu_ms_of(ours) - alone);
        figures_add(perf_ms, cpu_ms_of(words_join(RECORD(data, "-q"), record)) - alone +
                                 cpu_ms_of(WORDS("perf", "report", "--stdio", "-i", data)));
    }

    double mine = figures_print(our_ms, "ms", "pmuctl profile");

    print_ratio("CPU against perf", mine, figures_print(perf_ms, "ms", "perf record and report"),
                target);
}

/* The tools' own CPU time. The subject computes, faults and recurses in turn. */
SYSTEM_TEST(ten_seconds_at_one_kilohertz, NEEDS_HOST)
{
    const char *const *words = WORDS("hotspots-pie");

    for (int i = 0; i < 2000; i++)
        words = words_join(words, WORDS("loops", "200", "faults", "100", "recurse", "60"));

    const char *pid = format("%d", command_start(words, nullptr)->pid);

    compare(3, PROFILE("-e", "cpu-clock", "-F", "1000", "-d", "10", "-p", pid),
            WORDS("-e", "cpu-clock", "-F", "1000", "-p", pid, "sleep", "10"), nullptr, 0.5);
}

/* From here on the time spent taking samples counts too. */
SYSTEM_TEST(an_empty_command, NEEDS_HOST)
{
    compare(5, PROFILE("-e", "cpu-clock"), WORDS("-e", "cpu-clock", "-F", "999"), WORDS("true"), 0);
}

static void compare_every_fault(const char *const *command)
{
    compare(5, PROFILE("-e", "faults", "--"), WORDS("-e", "faults", "-c", "1", "--"), command, 0);
}

SYSTEM_TEST(every_one_of_400000_faults, NEEDS_HOST)
{
    compare_every_fault(WORDS("hotspots-pie", "faults", "1000"));
}

SYSTEM_TEST(every_fault_of_1000_processes, NEEDS_HOST)
{
    compare_every_fault(
        WORDS("sh", "-c", "for i in $(seq 1000); do hotspots-pie recurse 20; done"));
}
