/* pmuctl profile finds the names of functions, wherever they are kept. */
#include <sys/wait.h>

#include "support/profile.h"
#include "support/test.h"

#define FAULTS_OF(...) profile_report(FOLDED("-e", "faults", "--", __VA_ARGS__))
#define SHELL(...) command_run(0, "sh", "-ec", format(__VA_ARGS__))

static void check_named(const char *report, const char *glob, double faults)
{
    double found = folded_sum(report, glob);

    check(found >= faults && found <= faults + 4, "%.0f of %.0f faults in %s:\n%s", found, faults,
          glob, report);
}

SYSTEM_TEST(profile_names_a_pie_and_demangles, NEEDS_HOST)
{
    const char *report = FAULTS_OF("hotspots-pie", "faults", "1", "cart", "50");

    check_named(report, "hotspots-pie;*main;faults;heavy_faults", 300);
    check_named(report, "*main;shop::Cart<int>::total(unsigned long) const", 50);
}

SYSTEM_TEST(profile_tells_apart_libraries_that_share_addresses, NEEDS_HOST)
{
    const char *report =
        profile_report(FOLDED("-e", "faults", "--no-stacks", "hotspots-pie", "plugin",
                              built_file("libred.so"), "plugin", built_file("libtan.so")));

    check_named(report, "*;red_work", 500);
    check_named(report, "*;tan_work", 500);
}

SYSTEM_TEST(profile_names_many_processes_that_have_exited, NEEDS_HOST)
{
    const char *report = FAULTS_OF(
        "sh", "-c", "for i in $(seq 100); do hotspots-pie cart 10 & hotspots cart 20; done; wait");

    check_range(folded_sum(report, "hotspots-pie;*Cart*"), 1000, 1100);
    check_range(folded_sum(report, "hotspots;*Cart*"), 2000, 2100);
    check_equal(folded_sum(report, "*unknown]"), 0);
}

static const char *strip_copy(const char *debug_path, const char *more_options)
{
    const char *program = scratch_path("stripped"), *source = built_file("hotspots-pie");

    SHELL("mkdir -p $(dirname %s); objcopy --only-keep-debug %s %s %s;"
          "objcopy --strip-all --add-gnu-debuglink=%s %s %s %s",
          debug_path, more_options, source, debug_path, debug_path, more_options, source, program);
    return program;
}

SYSTEM_TEST(profile_follows_a_debug_link_only_to_the_same_build, NEEDS_HOST)
{
    const char *beside = scratch_path("names.debug"), *below = scratch_path(".debug/names.debug");
    const char *program = strip_copy(beside, "");

    check_named(FAULTS_OF(program, "faults", "1"), "*;heavy_faults", 300);
    SHELL("cp %s %s", built_file("libred.so"), beside);
    check_range(folded_sum(FAULTS_OF(program, "faults", "1"), "stripped;*\\[stripped]"), 400, 420);

    /* Without a build id, the link's checksum decides. */
    strip_copy(below, "--remove-section=.note.gnu.build-id");
    check_named(FAULTS_OF(program, "faults", "1"), "*;heavy_faults", 300);
    SHELL("echo >>%s", below);
    check_named(FAULTS_OF(program, "faults", "1"), "*;heavy_faults", 0);
    SHELL("truncate -s 20G %s", below);
    check_contains(
        command_errors(command_run(0, "pmuctl", "profile", "-e", "faults", program, "faults", "1")),
        "without a build id are too large");
}

/* The process lingers, since a namespace can be entered only while it lives. */
SYSTEM_TEST(profile_finds_programs_and_debug_files_in_another_mount_namespace, NEEDS_HOST)
{
    const char *debug = scratch_path("debug/file"), *program = strip_copy(debug, "");
    const char *script = format(
        "id=$(readelf -n %1$s | sed -n 's|.*Build ID: \\(..\\)|\\1/|p'); mkdir %3$s %3$s.lib;"
        "mkdir -p $(dirname %3$s.lib/debug/.build-id/$id); mv %2$s "
        "%3$s.lib/debug/.build-id/$id.debug;"
        "mount -t tmpfs none %3$s; cp %1$s %3$s/boxed;"
        "mount -t overlay -o lowerdir=%3$s.lib:/usr/lib none /usr/lib;"
        "exec %3$s/boxed faults 1 sleep-ms 1000",
        program, debug, scratch_path("box"));

    check_named(FAULTS_OF("unshare", "--mount", "sh", "-ec", script), "boxed;*;heavy_faults", 300);
}

SYSTEM_TEST(profile_names_a_deleted_program_and_its_replacement, NEEDS_HOST)
{
    const char *script =
        format("cp %2$s %1$s; %1$s sleep-ms 500 cart 70 sleep-ms 500 & sleep 0.3;"
               "rm %1$s; cp %3$s %1$s; %1$s faults 1 sleep-ms 500; wait;"
               "cat %2$s >%1$s; %1$s recurse 20",
               scratch_path("program"), built_file("hotspots-pie"), built_file("hotspots"));
    const char *report = FAULTS_OF("sh", "-ec", script);

    check_named(report, "program;*Cart*", 70);
    check_named(report, "program;*;heavy_faults", 300);
    check_named(report, "program;*;recurse", 20);
}

/* It runs as a container does, with its own pids and its own /tmp. */
SYSTEM_TEST(profile_reads_a_jit_map_and_keeps_its_names_as_text, NEEDS_HOST)
{
    const char *name = "a;b \033[2J</text><script>x()</script>&\xff\xef\xbf\xbf]]>";
    const char *script = "exec 3<$(command -v hotspots); mount -t tmpfs none /tmp;"
                         "exec /proc/self/fd/3 jit \"$0\" sleep-ms 500";
    const char *const *subject =
        WORDS("--", "unshare", "--pid", "--fork", "--mount-proc", "sh", "-ec", script, name);
    const char *report = profile_report(words_join(FOLDED("-e", "faults"), subject));

    check_named(report, "*;a:b \uFFFD\\[2J</text><script>x()</script>&\uFFFD*", 500);
    check_named(report, "*replaced", 0);

    report = profile_report(words_join(PROFILE("-e", "faults", "--format=svg"), subject));
    check_contains(
        report,
        ">a;b "
        "\uFFFD[2J&lt;/text&gt;&lt;script&gt;x()&lt;/script&gt;&amp;\uFFFD\uFFFD]]&gt;</text>");
    check_equal(count_lines(report, "<script>"), 1);
    check(!strpbrk(report, "\033\xff"), "a raw byte in the graph");
}

SYSTEM_TEST(profile_reads_no_jit_map_through_a_link, NEEDS_HOST)
{
    for (const char *const *link = WORDS("ln", "ln -s"); *link; link++) {
        const char *script = format("exec 3<$(command -v hotspots); mount -t tmpfs none /tmp;"
                                    "cd /tmp; touch other; %s other perf-$$.map;"
                                    "exec /proc/self/fd/3 jit linked sleep-ms 200",
                                    *link);

        check_named(FAULTS_OF("unshare", "--mount", "sh", "-ec", script), "*;\\[jit]", 500);
    }
}

/* The map is written after the last sample, and the process is gone at once. */
SYSTEM_TEST(profile_trusts_a_jit_map_only_from_its_owner, NEEDS_GUEST)
{
    const char *planted =
        "map=/tmp/perf-$$.map; touch $map; chown nobody $map; exec hotspots jit planted";

    check_named(FAULTS_OF("hotspots", "jit", "compiled"), "*;compiled", 500);
    check_named(FAULTS_OF("sh", "-c", planted), "*;\\[jit]", 500);
}

SYSTEM_TEST(profile_names_the_vdso, NEEDS_GUEST)
{
    const char *report = profile_report(
        PROFILE("-e", "cpu-clock", "-F", "9973", "--limit=0", "hotspots", "clock", "100000"));
    const char *name = guest()->offers & NEEDS_ARM ? "__kernel_clock_gettime" : "clock_gettime";

    check_range(table_cell(report, name, "SELF", 0), 30, 100);
    check_contains(report, format("[vdso]    user    %s\n", name));
    check_equal(count_lines(report, "[unknown]"), 0);
}

SYSTEM_TEST(profile_names_a_process_whose_first_thread_has_exited, NEEDS_HOST)
{
    struct command *subject = command_start(WORDS("hotspots-pie", "hand-over", "0"), nullptr);

    check_call(waitpid(subject->pid, nullptr, WUNTRACED));

    struct command *profiler =
        profile_start(FOLDED("-e", "faults", "-p", format("%d", subject->pid)));

    hotspots_finish(subject);
    check_named(command_output(command_expect(profiler, 0)), "*;outlive_leader;*;heavy_faults",
                300);
}
