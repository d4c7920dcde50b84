/* What the recording rules cost Prometheus, beside rate() over the same series. Prometheus runs
 * the two groups in turn, and times them itself. */
#include "../dashboards/replay.h"
#include "../dashboards/servers.h"
#include "agent/figures.h"

constexpr int LABEL_SETS = 100; /* of names, and of cgroups, on each host */
constexpr int ROUNDS = 5;
constexpr int NAMINGS_A_MINUTE = 4;

static const char *const counts[] = {
    "cpu_seconds", "wait_seconds", "estimated_seconds", "context_switches",
    "page_faults", "cycles",       "instructions",      "cache_misses",
};

static const char *host_page(int value)
{
    const char *page = "pmu_cpu_info{cpu=\"0\",model=\"m\"} 1\npmu_event_up{event=\"cycles\"} 1\n"
                       "pmu_event_up{event=\"instructions\"} 1\n";

    for (int set = 0; set < LABEL_SETS; set++) {
        const char *cgroup = format("cgroup=\"/system.slice/%d.service\"", set);
        const char *lines =
            format("pmu_cgroup_info{%s,container_id=\"%d\",workload=\"%d.service\"} 1\n", cgroup,
                   set, set);

        for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
            lines =
                format("%spmu_cgroup_%s_total{%s} %de12\npmu_comm_%s_total{comm=\"%d\"} %de12\n",
                       lines, counts[i], cgroup, value, counts[i], set, value);
        page = format("%s%s", page, lines);
    }
    for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
        page = format("%spmu_cpu_%s_total{cpu=\"0\",state=\"busy\"} 1\n", page,
                      i ? counts[i] : "seconds");
    return page;
}

/* Every cgroup is a container, which is the most work for the rules. */
static const char *kube_page(void)
{
    const char *page = "";

    for (int set = 0; set < LABEL_SETS; set++)
        page = format("%skube_pod_container_info{namespace=\"n\",container=\"%d\",container_id=\"x:"
                      "//%d\"} 1\n",
                      page, set, set);
    return page;
}

static const char *rate_rules(void)
{
    const char *rules = format("groups:\n- name: rate\n  interval: %dms\n  rules:\n", MINUTE_MS);

    for (const char *const *scope = WORDS("cgroup", "comm"); *scope; scope++)
        for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
            rules = format("%s  - {record: '%s:%s:rate', expr: 'rate(pmu_%s_%s_total[%dms])'}\n",
                           rules, *scope, counts[i], *scope, counts[i], MINUTE_MS);
    return rules;
}

static double group_ms(json_object *answer, const char *name)
{
    json_object *group = json_find(json_at(answer, "/groups", json_type_array), "name", name);

    return 1000 * json_object_get_double(json_object_object_get(group, "evaluationTime"));
}

static void measure(int hosts)
{
    const char *jobs = "- job_name: fleet\n  static_configs:\n";
    int *shown = sandbox_share(sizeof(*shown));
    uint16_t port = serve_one_of(WORDS(host_page(1), host_page(2)), shown);
    struct figures *ours = figures_new(), *rate = figures_new();

    for (int i = 0; i < hosts; i++)
        jobs =
            format("%s  - {targets: ['127.0.0.1:%u'], labels: {instance: h%d}}\n", jobs, port, i);

    jobs = format("%s- {job_name: kube, static_configs: [{targets: ['127.0.0.1:%u']}]}\n", jobs,
                  serve_text(kube_page()));

    struct server *prometheus = prometheus_start(jobs, rate_rules());

    /* The counters rise once, so that each workload has rates. */
    server_wait_for(prometheus, format("count(pmu_cpu_info) == %d", hosts));
    *shown = 1;
    server_wait_for(prometheus, format("count(instance_workload:pmu_cycles:rate10m) == %d",
                                       hosts * LABEL_SETS));
    for (int round = 0; round < ROUNDS; round++) {
        sleep_ms(MINUTE_MS);

        json_object *answer = server_get(prometheus, "rules", nullptr);

        figures_add(ours, NAMINGS_A_MINUTE * group_ms(answer, "pmu-agent-names") +
                              group_ms(answer, "pmu-agent-baselines"));
        figures_add(rate, group_ms(answer, "rate"));
    }
    printf("  %d hosts: %.0f series scraped, %.0f recorded\n", hosts,
           server_value(prometheus, "count({__name__=~\"pmu_.+\"})"),
           server_value(prometheus, "count({__name__=~\".+:pmu_.+\"})"));

    double median = figures_print(ours, "ms", "a minute of rules.yml");

    print_ratio("rules.yml / rate()", median, figures_print(rate, "ms", "a rate() of each family"),
                0);
}

SYSTEM_TEST(rules_for_a_few_hosts, NEEDS_HOST)
{
    measure(2);
}

SYSTEM_TEST(rules_for_many_hosts, NEEDS_HOST)
{
    measure(20);
}
