/* The machine around the PMUs, and what stands in the way of counting on it. */
#pragma once

#include "event/pmu.h"
#include "inspect/report.h"

/* Adds the "cpu" and "kernel" members to `root`, and what they imply to `obstacles`. */
void host_describe(json_object *root, json_object *obstacles, const struct pmu_set *pmus);

/* Adds a member whose value names the obstacle and the way around it. */
void obstacle_add(json_object *obstacles, const char *key, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
