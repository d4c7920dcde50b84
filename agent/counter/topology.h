/* What and where each CPU is. */
#pragma once

#include "base/cpu_list.h"

#define CPU_DIRECTORY "/sys/devices/system/cpu"

constexpr int CPU_MODEL_SIZE = 96;
constexpr int CORE_TYPE_SIZE = 32;

struct cpu_description {
    char model[CPU_MODEL_SIZE];
    char core_type[CORE_TYPE_SIZE]; /* the name of its core PMU; empty without one */
    uint32_t socket, core;
};

uint32_t topology_socket(uint32_t cpu);

/* Asks the kernel now, since a CPU that is offline is missing from its core PMU's list. */
bool topology_pmu_has_cpu(const char *pmu, uint32_t cpu);

/* Describes the online CPUs below `count`, and leaves the others' entries alone. */
void topology_describe(struct cpu_description *cpus, uint32_t count);

/* Reads "possible", "online" or another of the kernel's lists. */
int topology_read_cpus(struct cpu_list *list, const char *name, struct error *error);
