/* Prometheus scrapes three agents on this host, two recorded guests and a stand-in for
 * kube-state-metrics, and runs the rules. Then the dashboards are read. */
#include <sys/resource.h>

#include "board.h"
#include "replay.h"

constexpr int AGENTS = 3;
constexpr int CHILDREN = 50;
constexpr int CHILD_US = 2000;
constexpr int FAULTS = 10000;
constexpr int FRAME_MS = 3000;
constexpr int BRIEF_PROCESSES = 4;
constexpr int RANGE = 1000; /* seconds; longer than the test */

struct fleet {
    struct agent *agents[AGENTS];
    struct replay *whole, *poor;
    struct server *prometheus, *victoria;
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
    struct fleet fleet = {.whole = replay_start("whole"), .poor = replay_start("poor")};
    uint16_t kube =
        serve_text(format("kube_pod_container_info{namespace=\"shop\",container=\"api\","
                          "container_id=\"containerd://%064d\"} 1\n",
                          7));
    const char *const *forgetful = WORDS("--max-processes=20", "--retain=3s");
    const char *const *with_faults = WORDS("--max-processes=20", "--events=minor-faults");
    const char *live = "";

    for (int i = 0; i < AGENTS; i++) {
        fleet.agents[i] = agent_start_with(i == 0 ? forgetful : with_faults, nullptr);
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

/* Until the server has a scrape of every agent that began after this call. */
static void wait_for_scrapes(const struct server *server)
{
    server_wait_for(server, format("count(timestamp(pmu_agent_build_info) > %ld) == %d",
                                   time(nullptr) + 1, AGENTS + 2));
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

static void do_job_in_parts(void *)
{
    worker_fork_many(BRIEF_PROCESSES, BRIEF_PROCESSES, take_faults, AMOUNT(FAULTS / 2));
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
        worker_step(worker_start(format("new%d", frame), do_job_in_parts, nullptr));
        sleep_ms(FRAME_MS);
    }
    server_wait_for(fleet->prometheus,
                    format("absent(pmu_cgroup_info{instance=\"host0\",cgroup=\"%s\"})",
                           cgroup_path(load->nightly_unit)));
    run_nightly_job(load);
}

/* Prometheus stretches an increase from the last sample to the end of the range. So this ends at a
 * host's last scrape. */
static struct time_range until_last_scrape(const struct fleet *fleet, const char *host)
{
    return (struct time_range){
        server_value(fleet->prometheus,
                     format("timestamp(pmu_agent_build_info{instance=\"%s\"})", host)),
        RANGE};
}

static double value_at(const struct server *server, const char *query, struct time_range range)
{
    json_object *results = server_query_at(server, query, range.end);

    check(json_object_array_length(results) == 1, "%s gives %s", query,
          json_object_to_json_string(results));
    return result_value(json_object_array_get_idx(results, 0));
}

/* Each name's processes came and went between two scrapes. On host0 the nightly job's series ended
 * and came back. */
static void check_plain_queries(const struct fleet *fleet, const struct server *server,
                                const struct load *load)
{
    struct time_range range = until_last_scrape(fleet, "host1");

    for (int frame = 1; frame < REPLAY_FRAMES; frame++) {
        const char *series = format("pmu_comm_page_faults_total{instance=\"host1\",comm=\"%s\"}",
                                    unique(format("new%d", frame)));

        check_close(value_at(server, format("increase(%s[%ds])", series, RANGE), range),
                    BRIEF_PROCESSES * FAULTS / 2.0, 2);
    }

    const char *nightly = format("pmu_cgroup_page_faults_total{instance=\"host0\",cgroup=\"%s\"}",
                                 cgroup_path(load->nightly_unit));

    range.end =
        server_value(fleet->prometheus, format("max_over_time(timestamp(%s)[5m:100ms])", nightly));
    check_close(value_at(server, format("increase(%s[%ds])", nightly, RANGE), range),
                load->nightly_faults, 2);
}

static void check_live_panels(const struct fleet *fleet, const struct load *load)
{
    struct time_range range = until_last_scrape(fleet, "host1");
    struct board all = board_open(fleet->prometheus, "fleet", "live", range);
    struct board host = board_open(fleet->prometheus, "host", "live", range);
    struct board unit = board_open(fleet->prometheus, "workload", "live", range);
    const struct usage *used = &load->forker->used;
    double uptime =
        value_at(fleet->prometheus, "pmu_agent_uptime_seconds_total{instance=\"host1\"}", range);
    double longest_uptime =
        value_at(fleet->prometheus, "max(pmu_agent_uptime_seconds_total{job=\"live\"})", range);

    host.instance = "host1";
    unit.workload = load->unit;

    check_equal(board_value(&all, "Hosts", ""), AGENTS);
    check_equal(board_value(&all, "With a PMU", ""), machine_has_pmu());
    check_close(board_value(&all, "Workloads", load->unit) * longest_uptime,
                AGENTS * used->cpu_seconds, 2);
    check_close(board_value(&host, "Workloads", load->unit) * uptime, used->cpu_seconds, 2);
    check_close(board_value(&host, "Process names:B", load->forker->name) * uptime,
                used->context_switches, 2);
    check_equal(board_value(&unit, "Hosts", ""), AGENTS);
    check_close(board_value(&unit, "CPUs in use", "") * longest_uptime, AGENTS * used->cpu_seconds,
                2);

    board_check_all_answer(&all);
    board_check_all_answer(&host);
    board_check_all_answer(&unit);
}

/* The emulated CPU takes two cycles for every instruction, so IPC is always at its baseline. */
static void check_panels_of_rules(const struct fleet *fleet)
{
    server_wait_for(fleet->prometheus, "cgroup:pmu_container:info{workload=\"shop/api\"}");
    server_wait_for(fleet->prometheus,
                    "instance_workload:pmu_ipc:baseline{workload=\"web.service\"}");

    struct board board = board_open(fleet->prometheus, "workload", "guest",
                                    (struct time_range){(double)time(nullptr) + 1, RANGE});

    board.workload = "web.service";
    check_close(board_value(&board, "IPC", ""), 0.5, 2);
    check_close(board_value(&board, "IPC against baseline", "whole web.service"), 1, 2);
    check_close(board_value(&board, "Instructions per cycle:B", "arm 0x41/0xd07"), 0.5, 2);
}

static void check_rules_and_alerts(const struct server *prometheus)
{
    const char *log = command_errors(prometheus->command);
    json_object *group, *rule;
    json_object *groups =
        json_at(server_get(prometheus, "rules", nullptr), "/groups", json_type_array);

    check_equal(json_object_array_length(groups), 3);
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
    /* On a busy host the servers would skip scrapes. */
    check_call(setpriority(PRIO_PROCESS, 0, -15));
    cgroup_move(cgroup_make(load.unit), load.forker->pid);

    struct fleet fleet = start_fleet();

    wait_for_scrapes(fleet.prometheus);
    wait_for_scrapes(fleet.victoria);
    run_load(&fleet, &load);
    wait_for_scrapes(fleet.prometheus);
    wait_for_scrapes(fleet.victoria);

    check_panels_of_rules(&fleet);
    check_plain_queries(&fleet, fleet.prometheus, &load);
    check_plain_queries(&fleet, fleet.victoria, &load);
    check_live_panels(&fleet, &load);
    check_victoria(&fleet, &load);
    check_rules_and_alerts(fleet.prometheus);

    check_call(kill(fleet.agents[0]->command->pid, SIGTERM));
    server_wait_for(fleet.prometheus, "ALERTS{alertname=\"PmuAgentDown\",instance=\"host0\"}");
}
