/* libpmu: configurations, and each refusal's own error. */
#include <linux/perf_event.h>
#include <sys/resource.h>

#include "support/counting.h"

static uint64_t attribute_of(const struct pmu_config *config, int event, enum pmu_attribute which)
{
    uint64_t value;

    check_pmu(pmu_config_get(config, event, which, &value));
    return value;
}

static void ignore(const struct pmu_overflow *, void *)
{
}

LIBPMU_TEST(libpmu_refuses_a_modifier_that_an_event_ignores, NEEDS_NOTHING)
{
    struct pmu_config *config = config_of("minor-faults:u");

    check_refused(pmu_config_add(config, "cpu-clock:u"), EINVAL, "cannot tell user mode");
    check_refused(pmu_config_add(config, "cs:u"), EINVAL, "only in the kernel");
}

LIBPMU_TEST(libpmu_reads_a_configuration_back, NEEDS_NOTHING)
{
    struct pmu_config *config = config_with_period("page-faults", 1000, ignore, nullptr);

    check_equal(pmu_config_add(config, " Minor-Faults:u , context-switches,page-faults\r\n"), 1);
    check_pmu(pmu_config_set(config, 3, PMU_USER, 0));
    check_pmu(pmu_config_set(config, PMU_ALL, PMU_SIGNAL, SIGUSR2));

    struct pmu_counters *counters = open_config(config, 0);
    const struct pmu_config *kept = pmu_config_of(counters);

    check_pmu(pmu_config_set(config, PMU_ALL, PMU_KERNEL, 0));
    check_equal(attribute_of(config, 0, PMU_KERNEL) + attribute_of(config, 3, PMU_KERNEL), 0);
    pmu_config_free(config);

    check_equal(pmu_config_count(kept), 4);
    check(strcmp(pmu_config_name(kept, 2), "context-switches") == 0, "the name has changed");
    check(!pmu_config_name(kept, 4), "a fifth event has a name");
    check_equal(attribute_of(kept, 0, PMU_PERIOD), 1000);
    check_equal(attribute_of(kept, 0, PMU_KERNEL), 1);
    check_equal(attribute_of(kept, 1, PMU_KERNEL), 0);
    check_equal(attribute_of(kept, 3, PMU_USER), 0);
    check_equal(attribute_of(kept, 2, PMU_TYPE), PERF_TYPE_SOFTWARE);
    check_equal(attribute_of(kept, 2, PMU_CODE), PERF_COUNT_SW_CONTEXT_SWITCHES);
    check_equal(attribute_of(kept, PMU_ALL, PMU_SIGNAL), SIGUSR2);
}

LIBPMU_TEST(libpmu_adds_a_list_whole_or_not_at_all, NEEDS_NOTHING)
{
    struct pmu_config *config = config_of("task-clock"), *none = config;

    check_refused(pmu_config_add(config, "minor-faults,minor-falts"), EINVAL, "minor-falts");
    check_refused(pmu_config_add(config, "{minor-faults"), EINVAL, "{");
    check_refused(pmu_config_add(config, ""), EINVAL, "event");
    check_refused(pmu_config_add(config, nullptr), EINVAL, "NULL");
    check_equal(pmu_config_count(config), 1);
    for (int i = 1; i < PMU_EVENT_LIMIT; i++)
        check_equal(pmu_config_add(config, "minor-faults"), i);
    check_refused(pmu_config_add(config, "minor-faults"), E2BIG, "limit is 32");

    struct pmu_counters *counters = start_config(config);

    load_faults(100);
    check_faults(count_of(counters, PMU_EVENT_LIMIT - 1), 100);
    check(pmu_config_new(&none, "nonsense") < 0 && !none, "a failure left a configuration");
}

LIBPMU_TEST(libpmu_refuses_each_bad_attribute_in_its_own_way, NEEDS_NOTHING)
{
    struct pmu_config *config = config_of("minor-faults,task-clock");

    check_refused(pmu_config_set(config, 2, PMU_USER, 1), ENOENT, "no event 2");
    check_refused(pmu_config_set(config, 0, PMU_USER, 2), ERANGE, "0 or 1");
    check_refused(pmu_config_set(config, 0, PMU_CODE, 2), EROFS, "only be read");
    /* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): that is the mistake */
    check_refused(pmu_config_set(config, 0, 99, 1), EINVAL, "no attribute 99");
    check_refused(pmu_config_set(config, 0, PMU_EXCLUSIVE, 1), EINVAL, "PMU_ALL");
    check_refused(pmu_config_set(config, PMU_ALL, PMU_SIGNAL, SIGKILL), ERANGE, "SIGURG");
    check_refused(pmu_config_set(config, 0, PMU_PERIOD, UINT64_MAX), ERANGE, "2^63");
    check_refused(pmu_config_set(config, PMU_ALL, PMU_PERIOD, 10), ERANGE, "task-clock");
    check_equal(attribute_of(config, 0, PMU_PERIOD), 0);
}

LIBPMU_TEST(libpmu_refuses_what_cannot_be_opened, NEEDS_NOTHING)
{
    struct pmu_config *config = config_of("minor-faults:u");
    struct pmu_counters *counters;

    check_refused(pmu_open(&counters, config_of(nullptr), 0), EINVAL, "no event");
    check_refused(pmu_open(&counters, nullptr, 0), EINVAL, "NULL");
    check_refused(pmu_open(&counters, config, -1), EINVAL, "not a thread");
    check_refused(pmu_open(&counters, config, INT32_MAX), ESRCH, "no thread");
    check_refused(pmu_open(&counters, config_with_period("faults", 9, nullptr, nullptr), 0), EINVAL,
                  "needs a callback");
    check_refused(pmu_open(&counters, config_with_period("faults", 0, ignore, nullptr), 0), EINVAL,
                  "never run");
    signal(SIGURG, _exit);
    check_refused(pmu_open(&counters, config_with_period("faults", 9, ignore, nullptr), 0),
                  EADDRINUSE, "SIGURG");
    check_pmu(pmu_config_set(config, PMU_ALL, PMU_EXCLUSIVE, 1));
    check_refused(pmu_open(&counters, config, 0), EINVAL, "hardware event");
    check_pmu(pmu_config_set(config, 0, PMU_USER, 0));
    check_refused(pmu_open(&counters, config, 0), EINVAL, "no mode");
    check(!counters, "a failure left counters");
}

LIBPMU_TEST(libpmu_refuses_bad_calls_on_open_counters, NEEDS_NOTHING)
{
    struct pmu_counters *counters = start_counting("minor-faults,task-clock");
    uint64_t counts[2];

    check_refused(pmu_read(counters, counts, 1), ENOBUFS, "2 events");
    check_refused(pmu_write(counters, nullptr, 2), EINVAL, "NULL");
    check_refused(pmu_start(nullptr), EINVAL, "NULL");
    check_refused(pmu_resume(counters), EINVAL, "no pmu_suspend");
    check_refused(pmu_rearm(counters, 0, 10), EINVAL, "without PMU_PERIOD");
    check_refused(pmu_control(counters, PMU_CLEAR | PMU_WRITE, counts, 2), EINVAL, "not both");
    check_refused(pmu_control(counters, PMU_STOP | 1 << 9, counts, 2), EINVAL, "actions");
    check(status_of(counters).started, "a refused call stopped the counters");
}

LIBPMU_TEST(libpmu_says_that_there_is_no_pmu, NEEDS_NO_PMU)
{
    struct pmu_counters *counters;

    check_equal(pmu_query(nullptr, 0), 0);
    check_refused(pmu_open(&counters, config_of("task-clock,cycles"), 0), ENOENT, "cycles");
}

LIBPMU_TEST(libpmu_gives_back_all_that_it_took, NEEDS_NOTHING)
{
    struct pmu_config *config = config_with_period("faults,cs,task-clock", 1000, ignore, nullptr);
    struct pmu_counters *counters;
    size_t before = process_descriptors(getpid());
    int result;

    for (int i = 0; i < 20; i++)
        pmu_close(start_config(config));
    check_equal(process_descriptors(getpid()), (double)before);
    check_equal(count_lines(read_text("/proc/self/maps"), "perf_event"), 0);

    check_call(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}));
    while ((result = pmu_open(&counters, config, 0)) == 0)
        continue;
    check_refused(result, EMFILE, "ulimit -n");
}

static void count_without_privilege(void *)
{
    struct pmu_counters *counters;
    pid_t root_process = getppid();

    drop_privilege();
    counters = start_counting("page-faults:u,instructions:u");
    load_faults(100);
    check_faults(count_of(counters, 0), 100);
    check_refused(pmu_open(&counters, config_of("cycles"), 0), EACCES, "add :u");
    check_refused(pmu_open(&counters, config_of("cs"), 0), EACCES, "at 2; set it to 1");

    /* A clock needs no modifier, and has the time of the faults too. */
    uint64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

    counters = start_counting("task-clock");
    load_faults(10000);
    check_close((double)count_of(counters, 0),
                (double)(clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns), 10);
    check_refused(pmu_open(&counters, config_of("cycles:u"), root_process), EACCES, "not yours");
    worker_pause();
    check_refused(pmu_open(&counters, config_of("cycles:u"), 0), EACCES, "at 3; run as root, or");
}

SYSTEM_TEST(libpmu_needs_no_root_where_the_paranoid_level_allows, NEEDS_GUEST)
{
    struct worker *worker = worker_start("nobody", count_without_privilege, nullptr);

    override_setting("/proc/sys/kernel/perf_event_paranoid", "2");
    worker_step(worker);
    write_text("/proc/sys/kernel/perf_event_paranoid", "3");
    worker_step(worker);
}
