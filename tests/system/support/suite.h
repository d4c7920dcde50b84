/* Declaring tests, and what they need of the machine. */
#pragma once

enum need {
    NEEDS_NOTHING = 0,
    NEEDS_PMU = 1 << 0,
    NEEDS_NO_PMU = 1 << 1,
    NEEDS_HOST = 1 << 2,  /* tools that the guests lack, or real time */
    NEEDS_GUEST = 1 << 3, /* may change sysctls, mount, and take CPUs offline */
    NEEDS_ONE_CPU = 1 << 4,
    NEEDS_TWO_CPUS = 1 << 5,      /* or more */
    NEEDS_64_CPUS = 1 << 6,       /* or more */
    NEEDS_ISOLATED_CPUS = 1 << 7, /* CPUs 1 and 2 are in isolcpus, and 2 is in nohz_full */
    NEEDS_LOCKDOWN = 1 << 8,      /* for confidentiality */
    NEEDS_PRICES = 1 << 9,        /* one x86 CPU, kept for the long tests of the budget */

    /* Kinds of guest, all of which have a PMU. */
    NEEDS_ARM = 1 << 10,
    NEEDS_MODEL = 1 << 11, /* x86, with the PMU model */
    NEEDS_AMD = 1 << 12,
    NEEDS_SLOTS = 1 << 13,  /* Intel's slots counter and PERF_METRICS */
    NEEDS_HYBRID = 1 << 14, /* CPU 0 is a P-core, and any others are E-cores */
    NEEDS_ANY_KIND = NEEDS_ARM | NEEDS_MODEL | NEEDS_AMD | NEEDS_SLOTS | NEEDS_HYBRID,

    /* Exact instruction counts. */
    NEEDS_EXACT_PMU = NEEDS_PMU | NEEDS_GUEST | NEEDS_ONE_CPU,
};

struct system_test {
    const char *name;
    const char *file;
    int line;
    unsigned needs;
    void (*run)(void);
};

void suite_add(const struct system_test *test);

#define SYSTEM_TEST(name, needs)                                                                   \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void add_##name(void)                                      \
    {                                                                                              \
        suite_add(&(struct system_test){#name, __FILE__, __LINE__, needs, name});                  \
    }                                                                                              \
    static void name(void)

/* Where the suite and its helpers are. The programs under test are in ../bin. */
const char *suite_directory(void);

/* Replaces the running test's time limit of two minutes. */
void suite_allow_seconds(unsigned seconds);
