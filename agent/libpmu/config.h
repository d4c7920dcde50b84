#pragma once

#include "event/event.h"
#include "pmu/pmu.h"

struct pmu_config {
    struct event_list events;
    uint64_t periods[PMU_EVENT_LIMIT];
    pmu_callback *callback;
    void *argument;
    int signal;
    bool exclusive;
};

int config_check_index(const struct pmu_config *config, int event);
int config_check_period(const struct event *event, uint64_t period);

/* Refuses what only the finished configuration can show. */
int config_check_whole(const struct pmu_config *config);

size_t config_hardware_count(const struct pmu_config *config);
