/* libpmu as it is built and installed. The other tests link its sources. */
#include <dlfcn.h>

#include "counter/perf.h"
#include "support/counting.h"

constexpr int READS = 1000;

static const char *build_directory(void)
{
    return format("%s/..", suite_directory());
}

static const char *shell(const char *script)
{
    return command_output(command_run(0, "sh", "-ec", script));
}

static void *find_shared(const char *name)
{
    void *library = dlopen(format("%s/lib/libpmu.so.0", build_directory()), RTLD_NOW);
    void *function = library ? dlsym(library, name) : nullptr;

    check(function, "%s", dlerror());
    return function;
}

#define SHARED(function) ((typeof(function) *)find_shared(#function))

/* User and kernel instructions, with the loop around the call. */
static double instructions_per_read(void)
{
    auto read_counts = SHARED(pmu_read);
    struct pmu_config *config;
    struct pmu_counters *counters;
    uint64_t first, last;

    check_equal(SHARED(pmu_config_new)(&config, "instructions"), 0);
    check_equal(SHARED(pmu_open)(&counters, config, 0), 0);
    check_equal(SHARED(pmu_start)(counters), 0);
    sleep_ms(1);
    read_counts(counters, &first, 1);
    read_counts(counters, &first, 1);
    for (int i = 0; i < READS; i++)
        read_counts(counters, &last, 1);
    SHARED(pmu_close)(counters);
    return (double)(last - first) / READS;
}

static double instructions_per_bare_read(void)
{
    const struct perf_event_attr attr = {
        .size = sizeof(attr),
        .config = PERF_COUNT_HW_INSTRUCTIONS,
        .read_format = PERF_FORMAT_GROUP,
    };
    CLEANUP(closep) int fd = check_call(perf_open_attr(&attr, 0, -1, -1));
    uint64_t first[2], last[2];

    check_call(read(fd, first, sizeof(first)));
    for (int i = 0; i < READS; i++)
        check_call(read(fd, last, sizeof(last)));
    return (double)(last[1] - first[1]) / READS;
}

SYSTEM_TEST(libpmu_read_costs_at_most_100_instructions, NEEDS_EXACT_PMU)
{
    allow_direct_reads(true);

    double direct = instructions_per_read();

    allow_direct_reads(false);

    double by_call = instructions_per_read(), bare = instructions_per_bare_read();

    printf("             instructions a read: direct %.0f, by system call %.0f, bare read(2) %.0f"
           " (ratio %.3f)\n",
           direct, by_call, bare, by_call / bare);
    check_range(direct, 10, 100);
}

SYSTEM_TEST(libpmu_exports_its_header_and_nothing_else, NEEDS_HOST)
{
    const char *library = format("%s/lib/libpmu", build_directory());
    const char *declared = shell("grep -v '^ *[/]*\\*' include/pmu/pmu.h | grep -v ^typedef |"
                                 "grep -o 'pmu_[a-z_]*(' | tr -d '(' | sort -u");
    const char *shared = shell(format("nm -jD --defined-only '%s.so' | sort", library));
    const char *archived = shell(format("nm -jg --defined-only '%s.a' | sort", library));

    check_contains(declared, "pmu_read\n");
    assert_string_equal(shared, declared);
    assert_string_equal(archived, declared);
    check_contains(shell(format("readelf -d '%s.so'", library)), "soname: [libpmu.so.0]");
}

SYSTEM_TEST(libpmu_calls_nothing_that_prints_or_exits, NEEDS_HOST)
{
    const char *forbidden = "_*(v?[fd]?printf|f?puts|f?putc|putchar|f?write|perror|std(out|err)|"
                            "v?(err|warn)x?|error|syslog|exit|abort|assert_fail)(_chk)?";
    const char *used = shell(format("nm -ju '%s/lib/libpmu.a'", build_directory()));

    check_contains(used, "ioctl");
    write_text(scratch_path("used"), used);
    command_run(1, "grep", "-xE", forbidden, scratch_path("used"));
}

SYSTEM_TEST(libpmu_readme_example_runs_against_the_installed_library, NEEDS_HOST)
{
    const char *root = scratch_path("root");

    /* -o: as it was built, whatever flags that took. */
    shell(format("make -s install-libpmu BUILD='%1$s' -o '%1$s/pic/libpmu.o' FLAGS_STAMP='%3$s' "
                 "-o '%3$s' DESTDIR='%2$s' PREFIX=/opt/pmu",
                 build_directory(), root, scratch_path("flags")));
    shell(format("sed -n '/^```c$/,/^```$/{/^```/!p}' README.md >'%s'", scratch_path("example.c")));

    const char *output = shell(format(
        "cd '%s'; export PKG_CONFIG_SYSROOT_DIR=root PKG_CONFIG_LIBDIR=root/opt/pmu/lib/pkgconfig\n"
        "pkg-config --exact-version=" PMU_VERSION " libpmu\n"
        "cc='cc -std=c11 -pedantic -Wall -Wextra -Werror -O2 example.c'\n"
        "$cc $(pkg-config --cflags --libs libpmu) -o shared\n"
        "$cc $(pkg-config --cflags --libs --static libpmu) -static -o static\n"
        "c++ -x c++ -Wall -Werror -fsyntax-only root/opt/pmu/include/pmu/pmu.h\n"
        "LD_LIBRARY_PATH=root/opt/pmu/lib ./shared\n"
        "./static\n",
        scratch_path(".")));

    check_equal(count_lines(output, "page-faults"), 2);
    check_equal(count_lines(output, " 0  "), 0);
}
