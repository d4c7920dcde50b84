/* For the tests of libpmu and of `pmuctl break`. */
#pragma once

#include <errno.h>

#include "pmu/pmu.h"
#include "test.h"

/* Runs in a child, which takes its counters, signal handlers and privilege with it. */
#define LIBPMU_TEST(name, needs)                                                                   \
    static void name##_body(void *unused);                                                         \
    SYSTEM_TEST(name, needs)                                                                       \
    {                                                                                              \
        worker_step(worker_start("libpmu", name##_body, nullptr));                                 \
    }                                                                                              \
    static void name##_body(void *)

#define check_pmu(call) check((call) == 0, "%s: %s", #call, pmu_last_error())
#define check_refused(call, code, words)                                                           \
    (check_equal(call, -(code)), check_contains(pmu_last_error(), words))

/* After a fork, the first use of any page of code or data faults too. */
#define check_faults(count, expected) check_range(count, expected, (expected) + 25)

struct pmu_config *config_of(const char *events);
/* Event 0 overflows. */
struct pmu_config *config_with_period(const char *events, uint64_t period, pmu_callback *callback,
                                      void *argument);
struct pmu_counters *open_config(const struct pmu_config *config, pid_t tid);
/* On the caller. */
struct pmu_counters *start_config(const struct pmu_config *config);
struct pmu_counters *start_counting(const char *events);

/* Fails unless the counts are complete. */
uint64_t count_of(struct pmu_counters *counters, int event);
struct pmu_status status_of(struct pmu_counters *counters);

/* Guests only. */
void allow_direct_reads(bool allowed);
/* Arm's emulated PMU notices an overflow only at a timer. This gives the caller, and what it
 * starts, one each 50 microseconds, or 25,000 instructions, until the result is closed. */
int hasten_overflows(void);
