#include "counter/topology.h"

#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/file.h"

#define PMU_DIRECTORY "/sys/bus/event_source/devices"

/* Firmware that does not know gives -1, which counts as 0. */
static uint32_t read_id(uint32_t cpu, const char *name)
{
    char text[32];

    file_read(text, sizeof(text), CPU_DIRECTORY "/cpu%u/topology/%s", cpu, name);
    return text[0] == '-' ? 0 : (uint32_t)strtoul(text, nullptr, 10);
}

uint32_t topology_socket(uint32_t cpu)
{
    return read_id(cpu, "physical_package_id");
}

bool topology_pmu_has_cpu(const char *pmu, uint32_t cpu)
{
    char path[PATH_MAX];
    struct cpu_list list;
    struct error ignored;

    snprintf(path, sizeof(path), PMU_DIRECTORY "/%s/cpus", pmu);
    return cpu_list_read(&list, path, &ignored) == 0 && cpu_list_has(&list, cpu);
}

/* Arm has no model name, only the numbers of the maker and the part. */
static void read_models(struct cpu_description *cpus, uint32_t count)
{
    CLEANUP(fclosep) FILE *file = fopen("/proc/cpuinfo", "re");
    CLEANUP(freep) char *line = nullptr;
    struct cpu_description *cpu = nullptr;
    char maker[16] = "", part[16];
    size_t size = 0;

    while (file && getline(&line, &size, file) > 0) {
        char number[16];

        if (sscanf(line, "processor : %15[0-9]", number) == 1) {
            uint32_t id = (uint32_t)strtoul(number, nullptr, 10);

            cpu = id < count ? &cpus[id] : nullptr;
            if (cpu)
                *cpu = (struct cpu_description){.socket = topology_socket(id),
                                                .core = read_id(id, "core_id")};
        } else if (cpu && sscanf(line, "CPU part : %15s", part) == 1) {
            snprintf(cpu->model, sizeof(cpu->model), "arm %s/%s", maker, part);
        } else if (cpu && sscanf(line, "model name : %95[ -~]", cpu->model) != 1) {
            sscanf(line, "CPU implementer : %15s", maker);
        }
    }
}

/* Only core PMUs have a `cpus` file, except the sole one of an x86 that is not hybrid. */
static void read_core_types(struct cpu_description *cpus, uint32_t count)
{
    struct cpu_list list;
    struct error ignored;
    glob_t files;

    for (uint32_t cpu = 0; cpu < count && access(PMU_DIRECTORY "/cpu", F_OK) == 0; cpu++)
        snprintf(cpus[cpu].core_type, CORE_TYPE_SIZE, "cpu");
    if (glob(PMU_DIRECTORY "/*/cpus", 0, nullptr, &files) != 0)
        return;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        if (cpu_list_read(&list, files.gl_pathv[i], &ignored) < 0)
            continue;

        const char *pmu = basename(dirname(files.gl_pathv[i]));

        cpu_list_for_each (cpu, &list)
            if (cpu < count)
                snprintf(cpus[cpu].core_type, CORE_TYPE_SIZE, "%s", pmu);
    }
    globfree(&files);
}

void topology_describe(struct cpu_description *cpus, uint32_t count)
{
    read_models(cpus, count);
    read_core_types(cpus, count);
}

int topology_read_cpus(struct cpu_list *list, const char *name, struct error *error)
{
    char path[PATH_MAX];

    snprintf(path, sizeof(path), CPU_DIRECTORY "/%s", name);
    return cpu_list_read(list, path, error);
}
