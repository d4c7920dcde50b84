/* The five promises, under more than a host should ever see. */
#include <sys/param.h>

#include "round.h"
#include "weather.h"

constexpr int PARTS = 3; /* of the storm: warming up, the baseline, and what is compared with it */
constexpr int SPARE_SECONDS = 120;
constexpr int GROWTH_PERCENT = 10;
constexpr int BURSTS_ALLOWED = 3;

struct footprint {
    const char *name;
    pid_t pid;
    size_t descriptors; /* before the storm */
    double peak_kb[PARTS], latest_kb;
    unsigned late_rounds, late_rises; /* in the last part */
};

/* Between rounds. The one more descriptor is a page's. */
static void measure(struct footprint *process, size_t part)
{
    double kb = (double)process_status(process->pid, "RssAnon", 10);

    if (part == PARTS - 1) {
        process->late_rounds++;
        process->late_rises += kb > process->latest_kb;
    }
    process->latest_kb = kb;
    process->peak_kb[part] = MAX(process->peak_kb[part], kb);
    wait_until(process_descriptors(process->pid) <= process->descriptors + 1,
               "the %s has %zu descriptors, and had %zu", process->name,
               process_descriptors(process->pid), process->descriptors);
}

static void check_level(const struct footprint *process)
{
    const double *kb = process->peak_kb;

    printf("             %s: %zu descriptors; %.0f, %.0f and %.0f kB in the three thirds\n",
           process->name, process_descriptors(process->pid), kb[0], kb[1], kb[2]);
    /* A burst of someone else's tasks on the host is a step or two. A leak keeps rising. */
    if (process->late_rises > MIN(process->late_rounds / 2, BURSTS_ALLOWED))
        check_range(kb[2], 1, MAX(kb[0], kb[1]) * (100 + GROWTH_PERCENT) / 100);
}

static void check_it_stormed(const struct rounds *rounds)
{
    const struct metrics *last = rounds_last_page();

    for (const char *const *name = WORDS("fork", "exec", "pthre", "switc"); *name; name++)
        check_range(
            metrics_sum(last, "pmu_comm_context_switches_total{comm=\"stress-ng-%s\"}", *name), 100,
            INFINITY);
    check_range(metrics_sum(last, "pmu_cgroup_page_faults_total{cgroup=\"(other)\"}") +
                    (double)metrics_count(last, "pmu_cgroup_page_faults_total"),
                SERIES_LIMIT, INFINITY);
    printf("             %ju scrapes of %ju pages; %.0f switches\n",
           (uintmax_t)rounds->answer_count, (uintmax_t)rounds->page_count,
           metrics_sum(last, "pmu_cpu_context_switches_total"));
    rounds->agent->last_scrape = last; /* whose losses are printed */
}

SYSTEM_TEST(the_promises_hold_in_every_scrape_of_a_storm, NEEDS_HOST)
{
    unsigned seconds = seconds_from("PMU_STORM_SECONDS");
    struct worker *canary = canary_start();
    struct agent *agent = sanitized_agent_start(
        WORDS("--events=@default,minor-faults", format("--max-processes=%d", SERIES_LIMIT),
              format("--max-threads=%d", SERIES_LIMIT), format("--max-comms=%d", SERIES_LIMIT),
              format("--max-cgroups=%d", SERIES_LIMIT)));
    struct rounds *rounds = rounds_begin(agent, canary);
    struct footprint processes[] = {{.name = "collector", .pid = agent->command->pid},
                                    {.name = "HTTP process", .pid = agent_http_pid(agent)}};

    suite_allow_seconds(seconds + SPARE_SECONDS);
    for (size_t i = 0; i < ARRAY_SIZE(processes); i++)
        processes[i].descriptors = process_descriptors(processes[i].pid);

    struct command *stress =
        stress_start(WORDS("--fork=1", "--fork-max=8", "--exec=1", "--exec-max=8", "--pthread=1",
                           "--pthread-max=64", "--switch=1"),
                     seconds + SPARE_SECONDS);
    struct worker *churner = churn_start();
    uint64_t start_ns = clock_now_ns();

    for (size_t part = 0; part < PARTS; part++) {
        do {
            round_run(rounds);
            for (size_t i = 0; i < ARRAY_SIZE(processes); i++)
                measure(&processes[i], part);
        } while (clock_now_ns() - start_ns < seconds * NS_PER_SECOND * (part + 1) / PARTS);
    }
    check(!command_has_ended(stress), "stress-ng ended early:\n%s", command_errors(stress));
    check(!strstr(read_text(format("/proc/%d/status", churner->pid)), "State:\tZ"),
          "the churn ended early");
    check_it_stormed(rounds);
    for (size_t i = 0; i < ARRAY_SIZE(processes); i++)
        check_level(&processes[i]);
    sanitized_agent_finish(agent);
}

SYSTEM_TEST(a_stopped_agent_conserves_what_does_not_fit, NEEDS_HOST)
{
    unsigned seconds = seconds_from("PMU_STOP_SECONDS");
    struct worker *canary = canary_start();
    /* So few records that even a short stop uses them up. */
    struct agent *agent = sanitized_agent_start(
        WORDS("--events=@default,minor-faults", "--max-records=1024", "--max-processes=200"));
    struct span span = {.before = agent_scrape(agent)};

    suite_allow_seconds(seconds + SPARE_SECONDS);
    stress_start(WORDS("--fork=2", "--fork-max=8"), seconds + SPARE_SECONDS);
    check_call(kill(agent->command->pid, SIGSTOP));

    uint64_t end_ns = clock_now_ns() + seconds * NS_PER_SECOND;

    for (int step = 0; step < 11 || clock_now_ns() < end_ns; step++)
        worker_step(canary);
    check_call(kill(agent->command->pid, SIGCONT));
    span.after = agent_scrape(agent);
    check_promises(span);

    const char *series = format("pmu_comm_page_faults_total{comm=\"%s\"}", canary->name);
    const struct sample *named = metrics_find(span.after, series);
    double named_faults = named ? named->value : 0;

    check_range(named_faults, 0, canary->used.page_faults - 1);
    check_range(comm_rise(span, "page_faults", "(unknown)"),
                canary->used.page_faults - named_faults, INFINITY);
    check_range(span_rise(span, "pmu_agent_lost_total"), 1, INFINITY);

    /* Names are counted again. */
    span = agent_watch_step(agent, canary);
    check_promises(span);
    check_range(comm_rise(span, "page_faults", canary->name), 1, INFINITY);
    sanitized_agent_finish(agent);
}
