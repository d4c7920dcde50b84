#include "weather.h"

#include <sys/stat.h>

/* More than the series limit, but so few that the agent forgets no total: a series that
 * returns must then continue. The cgroups' ids are new each time. */
constexpr int CHURNED_NAMES = 600;
constexpr int CHURN_PAUSE_MS = 2;

static const char *required(const char *variable)
{
    const char *value = getenv(variable);

    check(value, "%s is not set; use make test-storm", variable);
    return value;
}

unsigned seconds_from(const char *variable)
{
    return (unsigned)strtoul(required(variable), nullptr, 10);
}

/* With its usual quarantine of 256 MB, ASan's own memory would take minutes to level off. */
static void choose_sanitized(void)
{
    setenv("PATH", required("PMU_STORM_PROGRAMS"), 1);
    setenv("ASAN_OPTIONS", "quarantine_size_mb=1:thread_local_quarantine_size_kb=64", 1);
}

struct agent *sanitized_agent_start(const char *const *options)
{
    struct agent *agent = agent_start_with(options, choose_sanitized);

    check_contains(read_text(format("/proc/%d/maps", agent->command->pid)), "libasan");
    return agent;
}

void sanitized_agent_finish(struct agent *agent)
{
    check_call(kill(agent->command->pid, SIGTERM));

    const char *errors = command_errors(command_expect(agent->command, 0));

    check(count_lines(errors, "") == count_lines(errors, "pmu-agent: "), "it said:\n%s", errors);
}

static void enter_open_directory(void)
{
    const char *path = scratch_path("stress");

    check_call(mkdir(path, 0));
    check_call(chmod(path, 0777));
    check_call(chdir(path));
}

/* stress-ng skips its exec stressor when it is root. */
struct command *stress_start(const char *const *stressors, unsigned seconds)
{
    const char *const *words = WORDS("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
                                     "stress-ng", "--timeout", format("%u", seconds));

    return command_start(words_join(words, stressors), enter_open_directory);
}

static void visit_cgroup(void *name)
{
    cgroup_move(cgroup_path(name), 0);
    worker_rename(name);
    load_faults(20);
}

static void churn_once(void *)
{
    for (unsigned i = 0; i < CHURNED_NAMES; i++) {
        const char *name = unique(format("churn%u", i)), *cgroup = cgroup_make(name);

        worker_reap(worker_fork(visit_cgroup, (void *)name));
        cgroup_remove(cgroup);
        sleep_ms(CHURN_PAUSE_MS);
    }
}

/* Each pass is a process, so that the strings that it makes do not pile up. */
static void churn(void *unused)
{
    for (;;)
        worker_reap(worker_fork(churn_once, unused));
}

struct worker *churn_start(void)
{
    struct worker *worker = worker_start("churner", churn, nullptr);

    worker_resume(worker);
    return worker;
}

static void run_short_lives(void *)
{
    for (;;) {
        worker_fork_many(100, 4, take_faults, AMOUNT(100));
        worker_pause();
    }
}

struct worker *canary_start(void)
{
    return worker_start("canary", run_short_lives, nullptr);
}
