/* Cgroups as container runtimes and systemd lay them out, and the agent inside a container. */
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "support/test.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define OTHER_ID "fedcba9876543210fedcba9876543210fedcba9876543210fedcba9876543210"
#define POD "8a1f03c2-77de-4b09-9c55-0e6d2f41b7aa"
#define POD_SLICE "pod8a1f03c2_77de_4b09_9c55_0e6d2f41b7aa.slice"
#define STATIC_POD "5d41402abc4b2a76b9719d911017c592"
#define BURSTABLE "kubepods.slice/kubepods-burstable.slice/kubepods-burstable-" POD_SLICE
#define ROOTLESS "user.slice/user-1000.slice/user@1000.service"

enum {
    FAULTS = 1000,
    SLACK = 100, /* for the faults of moving and exiting */
    BRIEF_CGROUPS = 20,
};

static const struct layout {
    const char *path, *unit, *container_id, *pod_uid;
} layouts[] = {
    /* systemd */
    {"system.slice/nginx.service", "nginx.service", "", ""},
    {"system.slice/nginx.service/workers/inner.scope", "nginx.service", "", ""},
    {"system.slice/system-getty.slice/getty@tty1.service", "getty@tty1.service", "", ""},
    {"system.slice/_cpu.service", "cpu.service", "", ""},
    {"system.slice/mnt-a\\x2db.mount", "mnt-a\\\\x2db.mount", "", ""},
    {"user.slice/user-1000.slice/session-4.scope", "session-4.scope", "", ""},
    {"init.scope", "init.scope", "", ""},
    {"machine.slice", "", "", ""},
    /* Docker */
    {"system.slice/docker-" ID ".scope", "docker-" ID ".scope", ID, ""},
    {"docker/" ID, "", ID, ""},
    {"docker/" ID "/system.slice/cron.service", "", ID, ""},
    {"docker/" ID "/docker/" OTHER_ID, "", ID, ""},
    {BURSTABLE "/docker-" ID ".scope", "docker-" ID ".scope", ID, POD},
    /* containerd */
    {"system.slice/nerdctl-" ID ".scope", "nerdctl-" ID ".scope", ID, ""},
    {"default/" ID, "", ID, ""},
    {BURSTABLE "/cri-containerd-" ID ".scope", "cri-containerd-" ID ".scope", ID, POD},
    {"kubepods.slice/kubepods-" POD_SLICE, "", "", POD},
    {"kubepods/besteffort/pod" POD "/" ID, "", ID, POD},
    {"kubepods/besteffort/pod" POD "/" ID "/child/grandchild", "", ID, POD},
    {"kubepods/pod" STATIC_POD "/" ID, "", ID, STATIC_POD},
    {"system.slice/containerd.service/kubepods-burstable-" POD_SLICE ":cri-containerd:" ID,
     "containerd.service", ID, POD},
    {"docker/" OTHER_ID "/kubelet/kubepods/pod" POD "/" ID, "", ID, POD},
    /* CRI-O */
    {BURSTABLE "/crio-" ID ".scope/container", "crio-" ID ".scope", ID, POD},
    {BURSTABLE "/crio-conmon-" ID ".scope", "crio-conmon-" ID ".scope", "", POD},
    {"kubepods/burstable/pod" POD "/crio-" ID, "", ID, POD},
    /* Podman */
    {"machine.slice/libpod-" ID ".scope/container", "libpod-" ID ".scope", ID, ""},
    {"machine.slice/libpod-conmon-" ID ".scope", "libpod-conmon-" ID ".scope", "", ""},
    {"machine.slice/machine-libpod_pod_" OTHER_ID ".slice/libpod-" ID ".scope",
     "libpod-" ID ".scope", ID, ""},
    {ROOTLESS "/user.slice/libpod-" ID ".scope/container", "user@1000.service", ID, ""},
    {"system.slice/web.service/libpod-payload-" ID, "web.service", ID, ""},
    {"libpod_parent/libpod-" ID, "", ID, ""},
    {"libpod_parent/" OTHER_ID "/libpod-" ID, "", ID, ""},
    /* Near misses */
    {"docker/" ID "0", "", "", ""},
    {"docker/" STATIC_POD, "", "", ""},
    {"tripod" POD, "", "", ""},
    {"pod" POD "x/.service", "", "", ""},
};

static void fault_in_every_layout(void *unused)
{
    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
        cgroup_move(cgroup_path(layouts[i].path), 0);
        load_faults(1);
    }
}

static const char *as_label(const char *text)
{
    const char *backslash = strchr(text, '\\');

    return backslash ? format("%.*s\\%s", (int)(backslash - text), text, backslash) : text;
}

SYSTEM_TEST(cgroup_info_names_the_unit_container_and_pod, NEEDS_NOTHING)
{
    struct agent *agent = agent_start();

    for (size_t i = 0; i < ARRAY_SIZE(layouts); i++)
        command_run(0, "mkdir", "-p",
                    format("%s%s", machine_cgroup_mount(), cgroup_path(layouts[i].path)));

    struct span span = agent_watch_step(agent, worker_start("tour", fault_in_every_layout, NULL));

    for (const struct layout *at = layouts; at < layouts + ARRAY_SIZE(layouts); at++)
        check_equal(metrics_sum(span.after,
                                "pmu_cgroup_info{cgroup=\"%s\",unit=\"%s\",container_id=\"%s\","
                                "pod_uid=\"%s\"}",
                                as_label(cgroup_path(at->path)), at->unit, at->container_id,
                                at->pod_uid),
                    1);
    check_equal(metrics_count(span.after, "pmu_cgroup_info"),
                (double)metrics_count(span.after, "pmu_cgroup_cpu_seconds_total"));
}

SYSTEM_TEST(cgroup_info_goes_with_its_scope, NEEDS_NOTHING)
{
    check_equal(count_lines(agent_scrape(agent_start("--max-cgroups=0"))->text, "pmu_cgroup"), 0);
}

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
    check_call(mount("none", "/sys/fs/cgroup", "cgroup2", 0, NULL));
}

static void enter_container_with_host_tree(void)
{
    const char *host = scratch_path("host cgroup");

    enter_private_mounts();
    check_call(mkdir(host, 0755));
    check_call(mount(machine_cgroup_mount(), host, NULL, MS_BIND, NULL));
    check_call(mount(NULL, host, NULL, MS_BIND | MS_REMOUNT | MS_RDONLY, NULL));
    enter_container();
}

static void check_agent_inside(void (*enter)(void), bool sees_host_tree)
{
    const char *older = cgroup_make("older.service");
    struct worker *worker = worker_start("older", take_faults, AMOUNT(FAULTS));

    cgroup_move(older, worker->pid);

    struct agent *agent = agent_start_with((const char *const[]){NULL}, enter);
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
