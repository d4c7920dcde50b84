/* Cgroups as container runtimes and systemd lay them out. */

#include "support/test.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define OTHER_ID "fedcba9876543210fedcba9876543210fedcba9876543210fedcba9876543210"
#define POD "8a1f03c2-77de-4b09-9c55-0e6d2f41b7aa"
#define POD_SLICE "pod8a1f03c2_77de_4b09_9c55_0e6d2f41b7aa.slice"
#define STATIC_POD "5d41402abc4b2a76b9719d911017c592"
#define BURSTABLE "kubepods.slice/kubepods-burstable.slice/kubepods-burstable-" POD_SLICE
#define ROOTLESS "user.slice/user-1000.slice/user@1000.service"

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

static void fault_in_every_layout(void *)
{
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

    struct span span =
        agent_watch_step(agent, worker_start("tour", fault_in_every_layout, nullptr));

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
