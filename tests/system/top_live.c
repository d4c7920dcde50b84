/* pmu-top --live, in tmux. Each test looks only at a cgroup of its own. */
#include "support/test.h"
#include "support/tmux.h"

/* Runs in every frame, at little cost. */
static void *tick(void *name)
{
    if (name)
        worker_rename(name);
    for (;;)
        sleep_ms(10);
    return nullptr;
}

static void tick_quietly(void *name)
{
    tick(name);
}

static void tick_with_faults(void *unused)
{
    worker_thread(tick, (char[]){"second"});
    for ((void)unused;; sleep_ms(10))
        load_faults(500);
}

static struct worker *start_in(const char *cgroup, const char *name, void (*body)(void *))
{
    struct worker *worker = worker_start(name, body, nullptr);

    cgroup_move(cgroup, worker->pid);
    worker_resume(worker);
    return worker;
}

struct scene {
    struct worker *heavy, *light;
};

/* site/db holds a process of two threads that takes faults, and site/web a quiet one. */
static struct scene start_scene(void)
{
    cgroup_make("site");
    return (struct scene){start_in(cgroup_make("site/db"), "heavy", tick_with_faults),
                          start_in(cgroup_make("site/web"), "light", tick_quietly)};
}

static void start_live(const char *environment, const char *options)
{
    tmux_type(format("%s pmu-top --live --socket none -d 100ms --cgroup %s %s; echo status $?",
                     environment, cgroup_path("site"), options));
    tmux_await("chosen process");
}

static void await_order(const struct worker *first, const struct worker *second)
{
    tmux_await("^ *%d +%s .*\n *%d +%s ", first->pid, first->name, second->pid, second->name);
}

static void check_terminal_is_restored(int status)
{
    tmux_await("^status %d$", status);
    assert_string_equal(tmux("display", "-p", "#{alternate_on}#{cursor_flag}#{keypad_flag}"),
                        "010\n");
    tmux_type("clear; stty -a");
    tmux_await(" icanon .*echo ");
    tmux_type("clear");
}

SYSTEM_TEST(live_tab_cycles_the_scopes, NEEDS_HOST)
{
    struct scene scene = start_scene();

    tmux_start(80, 24);
    start_live("", "");
    await_order(scene.heavy, scene.light);
    tmux_await("^Machine: [0-9.]+%% busy");
    tmux_await("^CPU%% \\[ *(▁|▂|▃|▄|▅|▆|▇|█){3}");
    tmux_press("Tab");
    tmux_await("\\[thread\\](.*\n)+ *%d +[0-9]+ +second ", scene.heavy->pid);
    tmux_press("Tab");
    tmux_await("\\[comm\\].*\nCOMM +PROCS.*\n%s +1 ", scene.heavy->name);
    tmux_press("Tab");
    tmux_await("└─site +2 .*\n +├─db +1 .*\n +└─web +1 ");
    tmux_press("Tab");
    tmux_await("\\[cpu\\].*\n.*\n +[0-9]+ +busy .*\\[.*\\]$");
    tmux_press("Tab");
    await_order(scene.heavy, scene.light);
    tmux_press("BTab");
    tmux_await("\\[cpu\\]");
    tmux_press("q");
    check_terminal_is_restored(0);
}

SYSTEM_TEST(live_enter_drills_down_and_escape_goes_back, NEEDS_HOST)
{
    struct scene scene = start_scene();

    tmux_start(120, 30);
    start_live("", "--by cgroup -s faults -i");
    tmux_await("├─db.*\n.*└─web");
    tmux_press("End", "Up", "Enter");
    tmux_await("^\\[process\\] in cgroup .*/site/db .*\n.*\n *%d ", scene.heavy->pid);
    tmux_await_no("%s", scene.light->name);
    tmux_press("Enter");
    tmux_await("^\\[thread\\] in process %d (.*\n)+.* second ", scene.heavy->pid);
    tmux_press("Escape");
    tmux_await("^\\[process\\] in cgroup");
    tmux_press("Escape");
    tmux_await("\\[cgroup\\](.*\n)+/.*/site/db\nCPU%%");
    /* A cgroup with no tasks of its own opens to those below it. */
    tmux_press("Up", "Enter");
    await_order(scene.heavy, scene.light);
}

SYSTEM_TEST(live_keys_sort_filter_and_pause, NEEDS_HOST)
{
    struct scene scene = start_scene();

    tmux_start(80, 24);
    start_live("", "");
    tmux_press("<", "R");
    tmux_await("by COMM↓");
    await_order(scene.light, scene.heavy);
    tmux_press("R", "<", "<");
    tmux_await("by FAULT/s↓");
    await_order(scene.heavy, scene.light);

    tmux_press("/", "L", "I", "q", "BSpace", "G", "Enter");
    tmux_await("^Filter: LIG .* 1/1$");
    tmux_await_no("%s", scene.heavy->name);
    tmux_press("Escape");
    await_order(scene.heavy, scene.light);

    tmux_press("+", "+", "-");
    tmux_await("every 0.25s");
    /* With idle rows, both are there even if a busy host kept one from running. */
    tmux_press("i", "Z");

    const char *paused = tmux_await("PAUSED(.*\n)+.* 1/2$");

    check_call(kill(scene.light->pid, SIGSTOP));
    sleep_ms(600);
    assert_string_equal(tmux("capture-pane", "-p"), paused);
    tmux_press("Tab");
    tmux_await("\\[thread\\](.*\n)+.*%s", scene.light->name);
    tmux_press("BTab", "Z", "i");
    tmux_await_no("PAUSED|%s", scene.light->name);
    tmux_press("i");
    tmux_await("^ *%d +%s +0.0 ", scene.light->pid, scene.light->name);
}

SYSTEM_TEST(live_help_explains_every_column, NEEDS_HOST)
{
    start_scene();
    tmux_start(80, 24);
    start_live("", "-e minor-faults");
    tmux_press("?");
    tmux_await(
        "^ PID +Process(.*\n)+ COMM +The(.*\n)+ CPU%% +Time(.*\n)+ WAIT%% +Time(.*\n)+"
        " MINOR-FAULTS/s The event minor-faults(.*\n)+ SWITCH/s +Times(.*\n)+ FAULT/s +Page");
    tmux_press("End");
    tmux_await("^ ~ +An estimate");
    tmux_press("Escape");
    tmux_await("\\[process\\]");
}

SYSTEM_TEST(live_scrolls_rows_and_columns, NEEDS_HOST)
{
    const char *site = cgroup_make("site");

    for (int i = 0; i < 40; i++)
        start_in(site, format("row%02d", i), tick_quietly);
    tmux_start(60, 24);
    start_live("", "-i -s comm -e minor-faults,major-faults");
    tmux_await("-row00 (.*\n)+.* 1/40$");
    tmux_press("NPage");
    tmux_await_no("-row00| 1/40$");
    tmux_press("End", "Up");
    tmux_await("-row38 (.*\n)+[0-9]+ ....-row38, user root(.*\n)+.* 39/40$");
    tmux_press("Home");
    tmux_await("-row00 (.*\n)+.* 1/40$");
    tmux_await_no("SWITCH/s");
    tmux_press("Right", "Right", "Right", "Right", "Right", "Right");
    tmux_await("PID +COMM .*SWITCH/s +FAULT/s");
}

SYSTEM_TEST(live_survives_any_size_and_suspension, NEEDS_HOST)
{
    struct scene scene = start_scene();

    tmux_start(80, 24);
    tmux_type(format("pmu-top -l --socket none -d 100ms --cgroup %s", cgroup_path("site")));
    await_order(scene.heavy, scene.light);
    tmux_resize(200, 50);
    tmux_await("%s .* root +%s$", scene.light->name, cgroup_path("site/web"));
    tmux_resize(28, 4);
    tmux_await("^ +PID +COMM +CPU%%\n *%d .* [0-9]+\\.[0-9]$", scene.heavy->pid);
    tmux_resize(1, 1);
    tmux_press("Tab", "Tab", "Tab", "?", "End", "x", "Tab", "/", "Enter", "NPage", "Tab");
    tmux_resize(80, 24);
    await_order(scene.heavy, scene.light);

    tmux_press("C-z");
    tmux_await("Stopped");
    tmux_type("echo status 0");
    check_terminal_is_restored(0);
    tmux_type("fg; echo status $?");
    await_order(scene.heavy, scene.light);
    tmux_press("q");
    check_terminal_is_restored(0);
}

SYSTEM_TEST(live_restores_the_terminal_after_a_signal, NEEDS_HOST)
{
    const char *pid_file = scratch_path("pid");

    cgroup_make("site");
    tmux_start(80, 24);
    tmux_type("ulimit -c 0");
    for (const int *number = (const int[]){SIGTERM, SIGQUIT, SIGABRT, 0}; *number; number++) {
        start_live(format("sh -c 'echo $$ >%s; exec \"$@\"' sh", pid_file), "");
        check_call(kill((pid_t)strtol(read_text(pid_file), nullptr, 10), *number));
        check_terminal_is_restored(128 + *number);
    }
}

SYSTEM_TEST(live_keeps_names_text_in_any_locale, NEEDS_HOST)
{
    const char *site = cgroup_make("site");

    for (const char *const *name =
             WORDS("a\033]2;owned\a", "b日本語", "c\n\xe2\x80\xaez\xe2\x80\xac");
         *name; name++) {
        struct worker *worker = worker_start("plain", tick_quietly, (void *)*name);

        cgroup_move(site, worker->pid);
        worker_resume(worker);
    }
    tmux_start(80, 24);
    start_live("", "-s comm");
    /* Each name is padded to 15 cells, and the figure after it ends 7 further on. */
    tmux_await("a\xef\xbf\xbd]2;owned\xef\xbf\xbd {5}.{4}\\.. .*\n.* b日本語 {9}.{4}\\.. .*\n"
               ".* c\\?\\?z\\? {11}.{4}\\.. ");
    check_matches(tmux("capture-pane", "-pe"), "\033\\[4[0-7]m");
    tmux_press("q");
    tmux_await("^status 0");

    start_live("LC_ALL=C NO_COLOR=1", "-s comm");
    tmux_await("a\\?]2;owned\\? .*\n.* b\\?\\?\\? (.*\n)+CPU%% \\[ *[-_.:=+*#]{2}");
    tmux_press("Tab", "Tab", "Tab");
    check(!text_matches(tmux_await("`-site"), "[^ -~]"), "more than ASCII is on the screen");
    check(!text_matches(tmux("capture-pane", "-pe"), "\033\\[[34][0-8]"), "there is colour");
    check(!strstr(tmux("display", "-p", "#{pane_title}"), "owned"), "a name set the title");
}

SYSTEM_TEST(live_reads_from_an_agent_and_says_when_it_has_gone, NEEDS_HOST)
{
    struct scene scene = start_scene();
    const char *socket = format("--socket=%s", scratch_path("control"));
    struct agent *agent = agent_start(socket);

    tmux_start(160, 24);
    start_live("", socket);
    tmux_await("from the agent at %s", scratch_path("control"));
    await_order(scene.heavy, scene.light);

    /* A connection that was lost during a suspension is made again. */
    tmux_press("C-z");
    tmux_await("Stopped");
    check_call(kill(agent->command->pid, SIGTERM));
    command_wait(agent->command);
    agent = agent_start(socket, "--events=minor-faults");
    tmux_type("clear; fg; echo status $?");
    tmux_await("MINOR-FAULTS/s.*\n *%d ", scene.heavy->pid);

    /* So is one that a restart breaks. */
    check_call(kill(agent->command->pid, SIGTERM));
    command_wait(agent->command);
    tmux_await("waiting for it to return");
    agent = agent_start(socket, "--events=major-faults");
    tmux_await("from the agent at(.*\n)+.*MAJOR-FAULTS/s.*\n *%d ", scene.heavy->pid);

    check_call(kill(agent->command->pid, SIGKILL));
    tmux_await("the agent has gone away.*--socket none");
    check_terminal_is_restored(1);
}

SYSTEM_TEST(live_needs_a_terminal_that_can_draw, NEEDS_HOST)
{
    check_contains(command_errors(command_run(2, "pmu-top", "--live", "--socket=none")),
                   "needs a terminal");
    tmux_start(120, 24);
    for (const char *const *type = WORDS("dumb", "no-such-terminal"); *type; type++) {
        tmux_type(format("clear; TERM=%s pmu-top -l --socket none; echo status $?", *type));
        tmux_await("terminal type '%s'.*\nstatus 2", *type);
    }
}

SYSTEM_TEST(the_table_fits_the_terminal, NEEDS_HOST)
{
    const char *site = cgroup_make("site");

    for (int i = 0; i < 30; i++)
        start_in(site, "many", tick_quietly);
    tmux_start(60, 24);
    tmux_type(format("clear; pmu-top --socket none -d 300ms -e minor-faults,major-faults "
                     "-s faults --cgroup %s",
                     site));

    const char *screen = tmux_await("more columns in a wider window\nprompt>");

    check_matches(screen, "counted by pmu-top");
    check_matches(screen, "^ +PID +COMM +CPU% .* FAULT/s$");
    check_matches(screen, format("^\\(%d more\\) ", 30 - count_lines(screen, unique("many"))));
}
