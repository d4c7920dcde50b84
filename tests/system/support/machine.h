/* The machine that the suite finds itself on. */
#pragma once

bool machine_is_guest(void);
bool machine_has_pmu(void);
double machine_tick_seconds(void);
const char *machine_cgroup_mount(void);

/* Of the CPUs that the suite was started on. */
int machine_cpu_count(void);
/* Confines the caller, and so what it starts later, to the nth of those CPUs; -1 allows all. */
void machine_pin(int nth);

/* Arm's emulated PMU notices an overflow only when a timer makes it look. This starts one on CPU 0.
 */
void machine_make_overflows_prompt(void);

/* A guest with several CPUs, or under lockdown, runs only the tests that ask for that. */
bool machine_is_meant_for(unsigned needs);
/* The first need that is not met, in words, or NULL. */
const char *machine_lacks(unsigned needs);

/* A workload's size, here. */
static inline unsigned scaled(unsigned on_host, unsigned in_guest)
{
    return machine_is_guest() ? in_guest : on_host;
}
