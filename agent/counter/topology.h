/* What and where each CPU is. */
#pragma once

#include "base/cpu_list.h"
#include "snapshot/descriptions.h"

#define CPU_DIRECTORY "/sys/devices/system/cpu"

uint32_t topology_socket(uint32_t cpu);

/* Asks the kernel now, since a CPU that is offline is missing from its core PMU's list. */
bool topology_pmu_has_cpu(const char *pmu, uint32_t cpu);

/* Describes the online CPUs below `count`, and leaves the others' entries alone. */
void topology_describe(struct cpu_description *cpus, uint32_t count);

/* Reads "possible", "online" or another of the kernel's lists. */
int topology_read_cpus(struct cpu_list *list, const char *name, struct error *error);
