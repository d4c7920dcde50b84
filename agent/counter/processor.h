/* What the processor says about itself. Everything that depends on the architecture is here. */
#pragma once

#include "event/pmu.h"

/* Numbers are negative, and texts empty, where it does not say. */
struct processor_pmu {
    char version[48];
    int fixed_count, fixed_width, programmable_count, programmable_width;
};

/* Describes the core PMU of the CPU that the caller is running on. */
struct processor_pmu processor_describe_pmu(const struct pmu *pmu);

/* Where its events are documented, or NULL. */
const char *processor_manual(void);

bool processor_may_be_virtual(void);

/* Returns false if there is no sign of one. */
bool processor_find_hypervisor(char *name, size_t size);

/* An event that any programmable counter can count, and no fixed one. */
const char *processor_programmable_event(void);
