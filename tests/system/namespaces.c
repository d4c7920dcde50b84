/* Short-lived cgroups, and the agent and its subjects inside containers. */
#include <linux/capability.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "support/test.h"

constexpr int FAULTS = 1000;
constexpr int SLACK = 100; /* for the faults of moving and exiting */
constexpr int BRIEF_CGROUPS = 20;

static void visit_brief_cgroups(void *home)
{
    for (int i = 0; i < BRIEF_CGROUPS; i++) {
        const char *cgroup = cgroup_make(format("job-%d.service", i));

        cgroup_move(cgroup, 0);
        load_faults(FAULTS);
        cgroup_move(home, 0);
        cgroup_remove(cgroup);
    }
}

/* Each lives for a few milliseconds, and no drain sees one alive. */
static void check_brief_cgroups(struct agent *agent)
{
    void *home = (void *)cgroup_make("home");
    struct span span = agent_watch_step(agent, worker_start("brief", visit_brief_cgroups, home));

    for (int i = 0; i < BRIEF_CGROUPS; i++) {
        const char *unit = format("job-%d.service", i), *cgroup = cgroup_path(unit);

        check_range(cgroup_rise(span, "page_faults", cgroup), FAULTS, FAULTS + SLACK);
        check_equal(
            metrics_sum(span.after, "pmu_cgroup_info{cgroup=\"%s\",unit=\"%s\"}", cgroup, unit), 1);
    }
    check_promises(span);
}

SYSTEM_TEST(a_cgroup_that_lived_for_milliseconds_has_its_path, NEEDS_NOTHING)
{
    check_brief_cgroups(agent_start("--interval=1m"));
}

static void enter_cgroup_namespace(void)
{
    enter_private_mounts();
    check_call(unshare(CLONE_NEWCGROUP));
}

/* As a runtime does: the container sees only its own part of the tree. */
static void enter_container(void)
{
    enter_cgroup_namespace();
    check_call(umount2(machine_cgroup_mount(), MNT_DETACH));
    check_call(mount("none", "/sys/fs/cgroup", "cgroup2", 0, nullptr));
}

static void enter_container_with_host_tree(void)
{
    const char *host = scratch_path("host cgroup");

    enter_private_mounts();
    check_call(mkdir(host, 0755));
    check_call(mount(machine_cgroup_mount(), host, nullptr, MS_BIND, nullptr));
    check_call(mount(nullptr, host, nullptr, MS_BIND | MS_REMOUNT | MS_RDONLY, nullptr));
    enter_container();
}

/* A runtime's default set of capabilities lacks this one. */
static void enter_container_without_file_handles(void)
{
    enter_container_with_host_tree();
    check_call(prctl(PR_CAPBSET_DROP, CAP_DAC_READ_SEARCH));
}

/* Returns in the first process of a new pid namespace. The caller stays behind, as a runtime does.
 */
static void enter_pid_namespace(void)
{
    check_call(unshare(CLONE_NEWPID));

    pid_t first = check_call(fork());

    if (first > 0) {
        worker_reap(first);
        _exit(0);
    }
}

static void enter_container_with_own_pids(void)
{
    enter_container_with_host_tree();
    enter_pid_namespace();
    check_call(mount("proc", "/proc", "proc", 0, nullptr));
}

static struct agent *check_agent_inside(void (*enter)(void), bool sees_host_tree)
{
    const char *older = cgroup_make("older.service");
    struct worker *worker = worker_start("older", take_faults, AMOUNT(FAULTS));

    cgroup_move(older, worker->pid);

    struct agent *agent = agent_start_with((const char *const[]){nullptr}, enter);
    struct span span = agent_watch_step(agent, worker);

    check_equal(count_lines(command_errors(agent->command), "mount the host's /sys/fs/cgroup"),
                !sees_host_tree);
    if (sees_host_tree) {
        check_equal(cgroup_rise(span, "page_faults", older), worker->used.page_faults);
    } else {
        check_range(cgroup_rise(span, "page_faults", "(unknown)"), FAULTS, INFINITY);
        check_equal(count_lines(span.after->text, "/older.service"), 0);
    }
    check_promises(span);
    check_brief_cgroups(agent);
    return agent;
}

SYSTEM_TEST(in_a_cgroup_namespace_paths_are_the_hosts, NEEDS_NOTHING)
{
    check_agent_inside(enter_cgroup_namespace, true);
}

SYSTEM_TEST(in_a_container_the_hosts_cgroup_tree_may_be_mounted_anywhere, NEEDS_NOTHING)
{
    check_agent_inside(enter_container_with_host_tree, true);
}

SYSTEM_TEST(in_a_container_without_the_hosts_cgroup_tree_it_says_what_to_mount, NEEDS_NOTHING)
{
    check_agent_inside(enter_container, false);
}

SYSTEM_TEST(without_file_handles_only_older_cgroups_are_unknown, NEEDS_NOTHING)
{
    struct worker *worker = worker_start("older", take_faults, AMOUNT(FAULTS));

    cgroup_move(cgroup_make("older.service"), worker->pid);

    struct agent *agent = agent_start_with(WORDS(nullptr), enter_container_without_file_handles);
    struct span span = agent_watch_step(agent, worker);

    check_range(cgroup_rise(span, "page_faults", "(unknown)"), FAULTS, INFINITY);
    check_range(span_rise(span, "pmu_agent_lost_total{reason=\"unknown_cgroup\"}"), 1, INFINITY);
    check_equal(comm_rise(span, "page_faults", worker->name), worker->used.page_faults);
    check_brief_cgroups(agent);
}

struct tenant {
    const char *name, *cgroup;
    pid_t host_pid;
};

static void fault_as_first_process(void *argument)
{
    struct tenant *tenant = argument;
    char pid[16] = "";

    enter_pid_namespace();
    check_equal(getpid(), 1);
    check_call(readlink("/proc/self", pid, sizeof(pid) - 1)); /* still the host's /proc */
    tenant->host_pid = (pid_t)strtol(pid, nullptr, 10);
    cgroup_move(tenant->cgroup, 0);
    enter_cgroup_namespace();
    worker_rename(tenant->name);
    load_faults(FAULTS);
    sleep_ms(1); /* so that a later switch can make up for one that the kernel skipped */
}

/* Runs process 1 of another container. Its name and cgroup are right wherever the agent is. */
static struct span watch_tenant(struct agent *agent, struct tenant *tenant)
{
    *tenant = (struct tenant){.name = unique("tenant"), .cgroup = cgroup_make("tenant.scope")};

    struct span span =
        agent_watch_step(agent, worker_start("runtime", fault_as_first_process, tenant));

    check_range(comm_rise(span, "page_faults", tenant->name), FAULTS, FAULTS + SLACK);
    check_range(cgroup_rise(span, "page_faults", tenant->cgroup), FAULTS, FAULTS + SLACK);
    check_promises(span);
    return span;
}

SYSTEM_TEST(a_containers_process_goes_by_the_hosts_pid_and_path, NEEDS_NOTHING)
{
    struct tenant *tenant = sandbox_share(sizeof(*tenant));
    struct span span =
        watch_tenant(agent_start_with(WORDS(nullptr), enter_container_with_host_tree), tenant);

    check_equal(metrics_sum(span.after, "pmu_process_info{pid=\"%d\",comm=\"%s\",cgroup=\"%s\"}",
                            tenant->host_pid, tenant->name, tenant->cgroup),
                1);
}

/* The agent is process 1 too. */
SYSTEM_TEST(with_its_own_pids_it_does_not_take_another_containers_for_them, NEEDS_NOTHING)
{
    struct tenant *tenant = sandbox_share(sizeof(*tenant));
    struct span span =
        watch_tenant(check_agent_inside(enter_container_with_own_pids, true), tenant);

    check_equal(metrics_count(span.after, "pmu_process_info{comm=\"%s\"}", tenant->name), 0);
    check_equal(metrics_sum(span.after, "pmu_process_info{pid=\"1\",comm=\"pmu-agent\"}"), 1);
    check_equal(metrics_count(span.after, "pmu_process_info"), 2); /* with its HTTP process */
}
