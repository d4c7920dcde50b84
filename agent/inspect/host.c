#include "inspect/host.h"

#include <stdarg.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/kernel.h"
#include "base/memory.h"
#include "base/text.h"
#include "counter/processor.h"
#include "counter/topology.h"
#include "event/tracepoint.h"

void obstacle_add(json_object *obstacles, const char *key, const char *format, ...)
{
    char text[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    json_add_text(obstacles, key, text);
}

static void describe_cpus(json_object *object)
{
    CLEANUP(freep) struct cpu_description *cpus = memory_new(CPU_LIMIT, sizeof(*cpus));
    struct cpu_list online;
    struct error ignored;
    char models[4 * CPU_MODEL_SIZE] = "";

    if (topology_read_cpus(&online, "online", &ignored) < 0)
        return;
    topology_describe(cpus, CPU_LIMIT);
    cpu_list_for_each (cpu, &online)
        if (!strstr(models, cpus[cpu].model))
            text_append(models, sizeof(models), "%s%s", models[0] ? " and " : "", cpus[cpu].model);
    json_add_text(object, "model", models);
    json_add_cpus(object, "online", &online);
}

/* Adds the sysctl kernel.NAME and returns it; 0 if this kernel has none. */
static long add_sysctl(json_object *object, const char *name)
{
    char text[24];
    bool known = file_read(text, sizeof(text), "/proc/sys/kernel/%s", name) == 0;
    long value = strtol(text, nullptr, 10);

    json_object_object_add(object, name, known ? json_object_new_int64(value) : nullptr);
    return value;
}

static void describe_kernel(json_object *object, json_object *obstacles, const struct pmu_set *pmus)
{
    long paranoid = add_sysctl(object, "perf_event_paranoid");
    struct error error;

    if (paranoid > 2)
        obstacle_add(obstacles, "paranoid",
                     "kernel.perf_event_paranoid is %ld, so opening any event needs CAP_SYS_ADMIN; "
                     "at 2, CAP_PERFMON is enough",
                     paranoid);
    else if (paranoid > 0 && geteuid() != 0)
        obstacle_add(obstacles, "paranoid",
                     "kernel.perf_event_paranoid is %ld, so counting a whole CPU needs CAP_PERFMON",
                     paranoid);
    if (add_sysctl(object, "nmi_watchdog") && pmus->core_count)
        obstacle_add(obstacles, "watchdog",
                     "the NMI watchdog may hold one counter of each CPU; "
                     "`sysctl kernel.nmi_watchdog=0` frees it");
    add_sysctl(object, "perf_event_max_sample_rate");
    if (kernel_prepare(&error) < 0)
        json_add_text(obstacles, "bpf", error.text);
    if (tracepoint_check_access(pmus->sysfs, &error) < 0)
        json_add_text(obstacles, "tracefs", error.text);
}

void host_describe(json_object *root, json_object *obstacles, const struct pmu_set *pmus)
{
    json_object *cpu = json_add_object(root, "cpu"), *kernel = json_add_object(root, "kernel");
    char hypervisor[64];
    bool is_virtual = processor_find_hypervisor(hypervisor, sizeof(hypervisor));
    struct utsname system;

    uname(&system);
    describe_cpus(cpu);
    json_add_text(cpu, "architecture", system.machine);
    json_add_text(cpu, "hypervisor", is_virtual ? hypervisor : nullptr);
    json_add_text(cpu, "manual", processor_manual());
    json_add_text(kernel, "release", system.release);

    if (!pmus->core_count)
        obstacle_add(obstacles, "no_pmu", "no hardware PMU, so no cycles or instructions; %s",
                     is_virtual ? "turn on the hypervisor's virtual PMU (QEMU: -cpu host), or use "
                                  "an instance type that has one"
                                : "`dmesg | grep -iE 'pmu|perf'` may say why");
    else if (is_virtual)
        obstacle_add(obstacles, "hypervisor",
                     "under %s each counter read may trap; --accounting auto bounds that cost",
                     hypervisor);
    describe_kernel(kernel, obstacles, pmus);
}
