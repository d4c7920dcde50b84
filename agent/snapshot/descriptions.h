/* How a snapshot describes events and CPUs, for those who fill it in. */
#pragma once

#include <stdint.h>

constexpr int EVENT_NAME_SIZE = 96;
constexpr int EVENT_SPEC_SIZE = 256;
constexpr int EVENT_PMU_SIZE = 64;
constexpr int EVENT_LIST_LIMIT = 256; /* as written, with presets and wildcards expanded */

constexpr int CPU_MODEL_SIZE = 96;
constexpr int CORE_TYPE_SIZE = 32;

struct cpu_description {
    char model[CPU_MODEL_SIZE];
    char core_type[CORE_TYPE_SIZE]; /* the name of its core PMU; empty without one */
    uint32_t socket, core;
};
