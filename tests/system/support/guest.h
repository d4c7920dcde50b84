/* The emulated machine that the suite runs in, and what is known of its PMU beforehand. */
#pragma once

struct guest {
    const char *machine; /* the start of the guest's name */
    unsigned offers;     /* enum need */
    const char *cpu_model;
    const char *pmu; /* of CPU 0, in sysfs */
    int general_counters, fixed_counters;
    int counter_bits; /* -1 where only CPUID tells, which the model cannot answer in user mode */
    double cycles_per_instruction;
    double slots_per_cycle;       /* of the slots counter, if there is one */
    const char *raw_instructions; /* a code that only the general counters take */
};

/* NULL on the host. */
const struct guest *guest(void);

/* What follows the machine in the guest's name: a number of CPUs, "isolated", "locked" or "priced".
 */
bool guest_has_shape(const char *shape);

double guest_seconds_of(double instructions);

/* Takes the NMI watchdog off its counter until the test ends. */
void guest_stop_watchdog(void);

/* A list of that many events that count user instructions, named copy0, copy1 and so on. */
const char *instruction_events(int count);

/* A list of that many times the same event. */
const char *repeated_event(const char *event, int count);

/* The rest is for the x86 guests' PMU model, which docs/testing.md describes. */

/* Per thousand instructions. */
struct model_rates {
    double cycles, cache_misses;
};

extern const struct model_rates model_rows[4];

/* For the calling thread and its later children, until they call exec. */
void model_choose_row(unsigned row);

/* Sets one of its switches until the test ends; `name` is without "pmu_". */
void model_set(const char *name, const char *value);
/* The next reading of each counter that is now on will be 1,000 below its last. */
void model_step_back(void);
double model_get(const char *name);
