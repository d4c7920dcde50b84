/* pmu-top's table, its CSV, and the options that choose rows. */
#include "support/test.h"
#include "support/tmux.h"

#define run_top(...) command_output(command_run(0, "pmu-top", "--socket=none", __VA_ARGS__))

/* Its one frame holds all that happens before end_frame. */
static struct command *start_frame(const char *const *options)
{
    struct command *top = command_start(
        words_join(WORDS("pmu-top", "--socket=none", "--accounting=exact", "-d", "1h"), options),
        nullptr);

    /* It catches the signal once it is counting. */
    wait_until(strcmp(read_text(format("/proc/%d/comm", top->pid)), "pmu-top\n") == 0 &&
                   process_status(top->pid, "SigCgt", 16) >> (SIGINT - 1) & 1,
               "no frame starts:\n%s", command_errors(top));
    return top;
}

static const char *end_frame(struct command *top)
{
    check_call(kill(top->pid, SIGINT));
    return command_output(command_expect(top, 128 + SIGINT));
}

static void fork_briefly(void *amount)
{
    worker_fork_many(*(unsigned *)amount, 2, take_faults, AMOUNT(1));
}

SYSTEM_TEST(brief_processes_are_marked_and_share_a_row, NEEDS_HOST)
{
    unsigned count = 2000;
    struct worker *parent = worker_start("forks", fork_briefly, &count);
    struct command *top = start_frame(WORDS("--cgroup", cgroup_path("")));
    struct worker *once = worker_start("once", take_faults, AMOUNT(1));
    struct worker *stays = worker_start("stays", take_faults, AMOUNT(1));

    worker_step(once);
    worker_step(parent);

    const char *table = end_frame(top);

    check_matches(table, format("^ *(x|×)%u \\* %s ", count, parent->name));
    check_matches(table, format("^ *%d - %s ", parent->pid, parent->name));
    check_matches(table, format("^ *%d \\* %s ", once->pid, once->name));
    check_matches(table, format("^ *%d \\+ %s ", stays->pid, stays->name));
    check_matches(table, format(" %u started, %u ended", count + 2, count + 2));
    check_matches(table, "^\\+ started, - ended, \\* started and ended");
}

/* The names of the rows, for three workers that take 3000, 1000 and 2000 faults. */
static const char *choose(const char *option, const char *value)
{
    static const struct {
        const char *name, *cgroup;
        unsigned faults;
    } cast[] = {{"Ant", "a", 3000}, {"bee", "a/b", 1000}, {"cow", "ab", 2000}};
    static unsigned round;
    struct worker *workers[ARRAY_SIZE(cast)];
    const char *base = format("round%u", round++), *names = "";
    const char *cgroup = cgroup_make(base);

    for (size_t i = 0; i < ARRAY_SIZE(cast); i++) {
        workers[i] = worker_start(cast[i].name, take_faults, (void *)&cast[i].faults);
        cgroup_move(cgroup_make(format("%s/%s", base, cast[i].cgroup)), workers[i]->pid);
    }
    if (strcmp(option, "-p") == 0)
        value = format("%d, %d", workers[2]->pid, workers[1]->pid);
    if (strcmp(option, "--cgroup") == 0)
        cgroup = value = format("/sys/fs/cgroup%s/%s", cgroup, value);

    struct command *top =
        start_frame(WORDS("--json", "--cgroup", cgroup, "--sort=page-faults", option, value));

    for (size_t i = 0; i < ARRAY_SIZE(cast); i++)
        worker_step(workers[i]);

    json_object *rows = json_at(json_parse(end_frame(top)), "/rows", json_type_array);

    for (size_t i = 0; i < json_object_array_length(rows); i++)
        names = format("%s%s", names, json_text(rows, format("/%zu/comm", i)) + strlen(unique("")));
    return names;
}

SYSTEM_TEST(options_choose_and_order_the_rows, NEEDS_HOST)
{
    assert_string_equal(choose("--limit", "0"), "Antcowbee");
    assert_string_equal(choose("--limit", "2"), "Antcow");
    assert_string_equal(choose("-r", nullptr), "beecowAnt");
    assert_string_equal(choose("--sort", "COMM"), "Antbeecow");
    assert_string_equal(choose("--filter", "aNT"), "Ant");
    assert_string_equal(choose("-p", nullptr), "cowbee");
    assert_string_equal(choose("--cgroup", "a/"), "Antbee");
}

static void run_under_hostile_names(void *)
{
    for (const char *const *name =
             WORDS("=1+1", " @SUM(A1)", "a;-2", "q\",\"x", "\033[2J\r\x9b", "l1\nl2\t", "%s%n");
         *name; name++) {
        worker_rename(*name);
        load_faults(10);
    }
    cgroup_move(cgroup_make("odd/\033[31m"), 0);
    load_faults(10);
}

static const char *show_hostile_names(const char *const *options)
{
    struct worker *worker = worker_start("plain", run_under_hostile_names, nullptr);
    struct command *top = start_frame(words_join(WORDS("-p", format("%d", worker->pid)), options));

    worker_step(worker);

    const char *text = end_frame(top);

    cgroup_remove(cgroup_path("odd/\033[31m"));
    check(!text_matches(text, "[\001-\011\013-\037\177]|\xc2\x9b"), "control codes in:\n%s", text);
    return text;
}

SYSTEM_TEST(hostile_names_stay_text_in_the_table_and_in_csv, NEEDS_HOST)
{
    cgroup_make("odd");

    const char *table = show_hostile_names(WORDS("--by=process"));
    const char *csv = show_hostile_names(WORDS("--csv"));

    check_contains(table, " l1?l2? ");
    check_contains(table, " %s%n ");
    check_contains(table, "[31m");
    check_matches(csv, "^time,seconds,pid,comm,started,ended,cpu_seconds,");
    for (const char *const *cell =
             WORDS("\"'=1+1\"", "\"' @SUM(A1)\"", "\"a;'-2\"", "\"q\"\",\"\"x\"", "\"l1?l2?\"");
         *cell; cell++)
        check_contains(csv, format(",%s,0,1,", *cell));
}

SYSTEM_TEST(the_table_shows_ipc_and_marks_estimates, NEEDS_EXACT_PMU)
{
    struct worker *spinner = worker_start("spinner", spin_forever, nullptr);

    worker_resume(spinner);

    const char *exact = run_top("-d", "50ms", "--accounting=exact");
    const char *multiplexed = run_top("-d", "300ms", "-e", "cycles,instructions", "-e",
                                      instruction_events(guest()->general_counters + 1));
    bool arm = guest()->offers & NEEDS_ARM;
    const char *ipc = format("%.2f", 1 / guest()->cycles_per_instruction);

    check_matches(exact, format("^Machine: .* IPC %s, GHz (1.0.|0.9.)", ipc));
    /* Arm's emulated PMU has no cache events. */
    check_matches(exact, format("PID +COMM +CPU%% +WAIT%% +IPC +GHz %s+CYCLES/s +INSTR/s ",
                                arm ? "" : "+MPKI "));
    check_matches(exact, format("%s( +[<0-9.]+){2} +%s +(1.0.|0.9.) ", spinner->name, ipc));
    check(!strchr(exact, '~') && !(arm && strstr(exact, "MPKI")), "marks or empty columns in:\n%s",
          exact);
    check_matches(multiplexed,
                  format("%s( +[<0-9.]+){2} +~%s", spinner->name, arm ? "0.[45]" : "(1.0|0.9)"));
    check_matches(multiplexed, "~ estimated");
}

SYSTEM_TEST(overflow_accounting_marks_events_only, NEEDS_HOST)
{
    struct worker *spinner = worker_start("spinner", spin_forever, nullptr);

    worker_resume(spinner);

    const char *table =
        run_top("-d", "300ms", "--accounting=overflow", "-e", "minor-faults", "--limit=0");

    check_matches(table, format("%s( +[<0-9.]+){2} +~[<0-9.k]+ +[0-9]", spinner->name));
}

SYSTEM_TEST(without_a_pmu_no_column_is_empty, NEEDS_NO_PMU)
{
    const char *table = run_top("-d", "50ms", "--by=comm");

    check_matches(table, "^COMM +PROCS +CPU% +WAIT% +SWITCH/s +FAULT/s$");
    check_matches(table, "no hardware counters");
}

SYSTEM_TEST(frames_go_to_a_file_and_a_full_disk_is_reported, NEEDS_HOST)
{
    assert_string_equal(run_top("-d", "10ms", "-n", "3", "-o", scratch_path("out")), "");
    check_equal(count_lines(read_text(scratch_path("out")), "Machine:"), 3);
    check_contains(
        command_errors(command_run(1, "pmu-top", "--socket=none", "-d", "10ms", "-o", "/dev/full")),
        "No space left");
}

SYSTEM_TEST(mistakes_in_tops_options_are_named, NEEDS_HOST)
{
    const struct {
        const char *const *options, *named;
    } mistakes[] = {
        {WORDS("make"), "'make'"},
        {WORDS("--"), "COMMAND"},
        {WORDS("--json", "--csv"), "only one"},
        {WORDS("--live", "--", "true"), "--live"},
        {WORDS("-d", "1", "--", "true"), "--delay"},
        {WORDS("--tree", "--by=comm"), "--by cgroup"},
        {WORDS("-p", "12,x"), "12,x"},
        {WORDS("-p", ""), "list of pids"},
        {WORDS("-p", "4294967297"), "4294967297"},
        {WORDS("--cgroup", ""), "path"},
        {WORDS("--cgroup", cgroup_path("absent")), "no cgroup"},
        {WORDS("--filter", "a", "--filter", "b"), "--filter: given twice, as 'a' and as 'b'"},
        {WORDS("--sort", "colour"), "there are: pid, comm, cpu_seconds"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++) {
        struct command *top = command_start(
            words_join(WORDS("pmu-top", "--socket=none"), mistakes[i].options), nullptr);

        check_contains(command_errors(command_expect(top, 2)), mistakes[i].named);
    }
}
