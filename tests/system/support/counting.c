#include "counting.h"

#include "counter/perf.h"

struct pmu_config *config_of(const char *events)
{
    struct pmu_config *config;

    check_pmu(pmu_config_new(&config, events));
    return config;
}

struct pmu_config *config_with_period(const char *events, uint64_t period, pmu_callback *callback,
                                      void *argument)
{
    struct pmu_config *config = config_of(events);

    check_pmu(pmu_config_set(config, 0, PMU_PERIOD, period));
    check_pmu(pmu_config_on_overflow(config, callback, argument));
    return config;
}

struct pmu_counters *open_config(const struct pmu_config *config, pid_t tid)
{
    struct pmu_counters *counters;

    check_pmu(pmu_open(&counters, config, tid));
    return counters;
}

struct pmu_counters *start_config(const struct pmu_config *config)
{
    struct pmu_counters *counters = open_config(config, 0);

    check_pmu(pmu_start(counters));
    return counters;
}

struct pmu_counters *start_counting(const char *events)
{
    struct pmu_config *config = config_of(events);
    struct pmu_counters *counters = open_config(config, 0);

    pmu_config_free(config);
    check_pmu(pmu_start(counters));
    return counters;
}

uint64_t count_of(struct pmu_counters *counters, int event)
{
    uint64_t counts[PMU_EVENT_LIMIT];

    check_pmu(pmu_read(counters, counts, PMU_EVENT_LIMIT));
    return counts[event];
}

struct pmu_status status_of(struct pmu_counters *counters)
{
    struct pmu_status status;

    check_pmu(pmu_status(counters, &status));
    return status;
}

void allow_direct_reads(bool allowed)
{
    override_setting(guest()->offers & NEEDS_ARM
                         ? "/proc/sys/kernel/perf_user_access"
                         : format("/sys/bus/event_source/devices/%s/rdpmc", guest()->pmu),
                     allowed ? "1" : "0");
}

int hasten_overflows(void)
{
    const struct perf_event_attr timer = {
        .size = sizeof(timer),
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = 50000,
        .inherit = true,
    };

    return sandbox_keep_fd(perf_open_attr(&timer, 0, -1, -1));
}
