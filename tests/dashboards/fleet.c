/* Prometheus scrapes three agents on this host, two recorded guests and a stand-in for
 * kube-state-metrics, and runs the rules. Then the dashboards are read. */
#include <sys/resource.h>

#include "recorded.h"
#include "replay.h"

constexpr int AGENTS = 3;
constexpr int CHILDREN = 50;
constexpr int CHILD_US = 2000;
constexpr int FAULTS = 10000;
constexpr int FRAME_MS = 4000;

struct fleet {
    struct agent *agents[AGENTS];
    struct replay *whole, *poor;
    struct server *prometheus, *victoria;
    time_t started;
};

/* What the kernel says that the load on this host used. */
struct load {
    struct worker *forker;
    const char *unit, *nightly_unit;
    double nightly_faults;
};

static const char *target(const char *instance, uint16_t port)
{
    return format("{targets: ['127.0.0.1:%u'], labels: {instance: %s}}", port, instance);
}

static struct fleet start_fleet(void)
{
    struct fleet fleet = {
        .whole = replay_start("whole"), .poor = replay_start("poor"), .started = time(nullptr)};
    uint16_t kube =
        serve_text(format("kube_pod_container_info{namespace=\"shop\",container=\"api\","
                          "container_id=\"containerd://%064d\"} 1\n",
                          7));
    const char *const *options = WORDS("--max-processes=20", "--retain=3s");
    const char *const *with_faults = words_join(options, WORDS("--events=minor-faults"));
    const char *live = "";

    for (int i = 0; i < AGENTS; i++) {
        fleet.agents[i] = agent_start_with(i == 0 ? options : with_faults, nullptr);
        live = format("%s%s, ", live, target(format("host%d", i), fleet.agents[i]->port));
    }

    const char *jobs = format("- {job_name: live, static_configs: [%s]}\n"
                              "- {job_name: guest, static_configs: [%s, %s]}\n"
                              "- {job_name: kube, static_configs: [%s]}\n",
                              live, target("whole", fleet.whole->port),
                              target("poor", fleet.poor->port), target("kube", kube));

    fleet.prometheus = prometheus_start(jobs, "");
    fleet.victoria = victoria_start(jobs);
    return fleet;
}

/* Until the rules have seen a scrape of every agent that began after this call. Returns a time
 * after which every evaluation has. */
static time_t wait_for_rules(const struct server *prometheus)
{
    time_t after = time(nullptr) + MINUTE_MS / 1000;

    server_wait_for(prometheus,
                    format("count(timestamp(instance:pmu_overhead_seconds:increase1m) > %ld) == %d",
                           after, AGENTS + 2));
    return after;
}

static void live_briefly(void *)
{
    load_spin_us(CHILD_US);
}

static void fork_in_steps(void *unused)
{
    for (int step = 1; step < REPLAY_FRAMES; step++) {
        worker_fork_many(CHILDREN, 2, live_briefly, unused);
        worker_pause();
    }
}

static void do_job(void *)
{
    load_faults(FAULTS);
}

static void run_nightly_job(struct load *load)
{
    const char *cgroup = cgroup_make(load->nightly_unit);
    struct worker *job = worker_start("nightly", do_job, nullptr);

    cgroup_move(cgroup, job->pid);
    worker_step(job);
    load->nightly_faults += job->used.page_faults;
    cgroup_remove(cgroup);
}

static void run_load(const struct fleet *fleet, struct load *load)
{
    run_nightly_job(load);
    for (int frame = 1; frame < REPLAY_FRAMES; frame++) {
        *fleet->whole->frame = *fleet->poor->frame = frame;
        worker_step(load->forker);
        worker_step(worker_start(format("new%d", frame), do_job, nullptr));
        sleep_ms(FRAME_MS);
    }
    server_wait_for(fleet->prometheus,
                    format("count(last_over_time(scope:pmu_events:retired{cgroup=\"%"
                           "s\",event=\"page_faults\"}[5m])) == %d",
                           cgroup_path(load->nightly_unit), AGENTS));
    run_nightly_job(load);
}

static void check_live_panels(const struct fleet *fleet, const struct load *load)
{
    struct board all = board_open(fleet->prometheus, "fleet", "live");
    struct board host = board_open(fleet->prometheus, "host", "live");
    struct board unit = board_open(fleet->prometheus, "workload", "live"), nightly = unit;
    const struct usage *used = &load->forker->used;
    const char *name = load->forker->name, *faults = "Context switches and page faults";

    host.instance = "host1";
    unit.workload = load->unit;
    nightly.workload = load->nightly_unit;

    check_equal(board_value(&all, "Hosts", ""), AGENTS);
    check_equal(board_value(&all, "With a PMU", ""), machine_has_pmu());
    check_close(board_value(&all, "Workloads", load->unit) * RANGE, AGENTS * used->cpu_seconds, 2);
    check_close(board_area(&all, "CPUs by process name", name, fleet->started),
                AGENTS * used->cpu_seconds, 2);

    check_close(board_area(&host, "CPUs by workload", load->unit, fleet->started),
                used->cpu_seconds, 2);
    check_close(board_value(&host, "Process names:B", name) * RANGE, used->context_switches, 2);
    for (int frame = 1; frame < REPLAY_FRAMES; frame++)
        check_close(board_value(&host, "Process names:C", unique(format("new%d", frame))) * RANGE,
                    FAULTS, 2);

    check_equal(board_value(&unit, "Hosts", ""), AGENTS);
    check_close(board_value(&unit, "CPUs in use", "") * RANGE, AGENTS * used->cpu_seconds, 2);
    check_close(board_area(&unit, faults, "page_faults", fleet->started),
                AGENTS * used->page_faults, 2);
    check_close(board_area(&nightly, faults, "page_faults", fleet->started),
                AGENTS * load->nightly_faults, 2);
    check_close(board_area(&nightly, "Counted events", "minor_faults", fleet->started),
                (AGENTS - 1) * load->nightly_faults, 2);

    board_check_all_answer(&all);
    board_check_all_answer(&host);
    board_check_all_answer(&unit);
}

static void check_rules_and_alerts(const struct server *prometheus)
{
    const char *log = command_errors(prometheus->command);
    json_object *group, *rule;
    json_object *groups =
        json_at(server_get(prometheus, "rules", nullptr), "/groups", json_type_array);

    check_equal(json_object_array_length(groups), 2);
    json_for_each (group, groups)
        json_for_each (rule, json_at(group, "/rules", json_type_array))
            check(strcmp(json_text(rule, "/health"), "ok") == 0, "%s",
                  json_object_to_json_string(rule));
    check(!strstr(log, "Evaluating rule failed") && !strstr(log, "Error on ingesting"), "%s", log);

    for (const char *const *alert = WORDS("PmuCountsLost", "PmuCoverageLow"); *alert; alert++)
        server_wait_for(prometheus,
                        format("count(ALERTS{instance=\"poor\",alertname=\"%s\"})", *alert));
    check(
        isnan(server_value(
            prometheus, "count(ALERTS{instance=\"whole\"} or ALERTS{alertname=\"PmuEventDown\"})")),
        "an alert fires without cause");
}

static void check_victoria(const struct fleet *fleet, const struct load *load)
{
    const struct metrics *scrape = fleet->whole->span.after;
    json_object *result,
        *results = server_query(fleet->victoria, "{__name__=~\"pmu_.+\",instance=\"whole\"}");
    double stored = 0, scraped = 0;

    /* Logarithms, so that the small values matter too. */
    json_for_each (result, results)
        stored += log1p(result_value(result));
    for (size_t i = 0; i < scrape->count; i++)
        scraped += log1p(scrape->samples[i].value);
    check_equal(json_object_array_length(results), (double)scrape->count);
    check_close(stored, scraped, 1e-6);
    check_close(
        server_value(fleet->victoria, format("sum(pmu_cgroup_cpu_seconds_total * on (instance, "
                                             "cgroup) pmu_cgroup_info{unit=\"%s\"})",
                                             load->unit)),
        AGENTS * load->forker->used.cpu_seconds, 2);
}

SYSTEM_TEST(dashboards_and_rules_show_a_known_load, NEEDS_HOST)
{
    struct load load = {
        .forker = worker_start("forker", fork_in_steps, nullptr),
        .unit = format("%s.service", unique("web")),
        .nightly_unit = format("%s.service", unique("nightly")),
    };

    suite_allow_seconds(300);
    /* On a busy host Prometheus would skip evaluations, and each is a gap in the totals. */
    check_call(setpriority(PRIO_PROCESS, 0, -15));
    cgroup_move(cgroup_make(load.unit), load.forker->pid);

    struct fleet fleet = start_fleet();

    wait_for_rules(fleet.prometheus);
    run_load(&fleet, &load);

    time_t evaluated = wait_for_rules(fleet.prometheus);

    /* The last rule of the group has got there too. */
    server_wait_for(fleet.prometheus,
                    format("max(timestamp(instance_workload:pmu_ipc:baseline)) > %ld", evaluated));

    check_live_panels(&fleet, &load);
    check_recorded_panels(fleet.prometheus, fleet.whole->span, fleet.poor->span);
    check_victoria(&fleet, &load);
    check_rules_and_alerts(fleet.prometheus);

    check_call(kill(fleet.agents[0]->command->pid, SIGTERM));
    server_wait_for(fleet.prometheus, "ALERTS{alertname=\"PmuAgentDown\",instance=\"host0\"}");
}
