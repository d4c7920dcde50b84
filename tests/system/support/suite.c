/* system-tests [--pmu] [GLOB...]: runs the tests whose name, or file name, matches. --pmu leaves
 * out those that need no PMU. */
#include "suite.h"

#include <fnmatch.h>
#include <libgen.h>
#include <signal.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/error.h"
#include "base/log.h"
#include "base/memory.h"
#include "check.h"
#include "machine.h"
#include "sandbox.h"

constexpr int DEFAULT_SECONDS = 120;
constexpr int EXIT_NOTHING_RAN = 77;

static struct system_test *tests;
static size_t test_count, test_capacity;
static volatile sig_atomic_t caught_signal;
static sigset_t ending_signals;

void suite_add(const struct system_test *test)
{
    tests = memory_grow(tests, &test_capacity, test_count + 1, sizeof(*tests));
    tests[test_count++] = *test;
}

void suite_allow_seconds(unsigned seconds)
{
    alarm(seconds);
}

/* Every wait fails on EINTR, so a signal ends the test by the usual way. It comes again in case
 * the test was not waiting. */
static void on_signal(int number)
{
    if (!caught_signal)
        caught_signal = number;
    alarm(1);
}

static void catch_signals(void)
{
    const int numbers[] = {SIGALRM, SIGHUP, SIGINT, SIGPIPE, SIGTERM};

    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
        sigaction(numbers[i], &(struct sigaction){.sa_handler = on_signal}, nullptr);
        sigaddset(&ending_signals, numbers[i]);
    }
}

static void run_in_sandbox(void **state)
{
    const struct system_test *test = *state;

    suite_allow_seconds(DEFAULT_SECONDS);
    sigprocmask(SIG_UNBLOCK, &ending_signals, nullptr);
    sandbox_open();
    test->run();
}

static int tear_down(void **)
{
    /* A second Ctrl-C must not cut the clean-up short. */
    sigprocmask(SIG_BLOCK, &ending_signals, nullptr);
    sandbox_close();
    alarm(0);
    if (caught_signal == SIGALRM)
        log_message("the test ran past its time limit");
    else if (caught_signal)
        exit(128 + caught_signal);
    caught_signal = 0;
    return 0;
}

static bool is_chosen(const struct system_test *test, char **globs)
{
    if (!*globs)
        return true;
    for (; *globs; globs++)
        if (fnmatch(*globs, test->name, 0) == 0 ||
            fnmatch(*globs, strrchr(test->file, '/') + 1, 0) == 0)
            return true;
    return false;
}

static int compare_places(const void *left, const void *right)
{
    const struct system_test *a = left, *b = right;

    return strcmp(a->file, b->file) ?: a->line - b->line;
}

const char *suite_directory(void)
{
    CLEANUP(freep) char *self = realpath("/proc/self/exe", nullptr);

    return format("%s", dirname(self));
}

static void prefer_built_programs(void)
{
    const char *directory = suite_directory();

    setenv("PATH", format("%s/../bin:%s:%s", directory, directory, getenv("PATH")), 1);
}

int main(int argc, char **argv)
{
    CLEANUP(freep) struct CMUnitTest *runnable = memory_new(test_count, sizeof(*runnable));
    size_t runnable_count = 0, chosen_count = 0, unmet_count = 0;
    bool pmu_only = argc > 1 && strcmp(argv[1], "--pmu") == 0;

    if (geteuid() != 0) {
        log_message("the tests load BPF programs and make cgroups; run them as root");
        return EXIT_RUNTIME;
    }
    setvbuf(stdout, nullptr, _IOLBF, 0);
    /* A suite that sudo started is root's all the same, as are its directories and reports. */
    unsetenv("SUDO_UID");
    prefer_built_programs();
    catch_signals();

    qsort(tests, test_count, sizeof(*tests), compare_places);
    for (struct system_test *test = tests; test < tests + test_count; test++) {
        if (!is_chosen(test, argv + 1 + pmu_only))
            continue;
        chosen_count++;
        if (!machine_is_meant_for(test->needs) ||
            (pmu_only && !(test->needs & (NEEDS_PMU | NEEDS_ANY_KIND))))
            continue;

        const char *lack = machine_lacks(test->needs);

        unmet_count += lack != nullptr;
        if (lack)
            printf("[ NOT RUN  ] %s: needs %s\n", test->name, lack);
        else
            runnable[runnable_count++] =
                (struct CMUnitTest){test->name, run_in_sandbox, nullptr, tear_down, test};
    }
    if (chosen_count == 0) {
        log_message("no test or file has such a name");
        return EXIT_USAGE;
    }
    if (runnable_count == 0) {
        log_message("none of the chosen tests can run on this machine");
        return EXIT_NOTHING_RAN;
    }

    int failures = _cmocka_run_group_tests("system", runnable, runnable_count, nullptr, nullptr);

    printf("[ NOT RUN  ] %zu test(s), named above.\n", unmet_count);
    return failures ? EXIT_RUNTIME : EXIT_SUCCESS;
}
