/* The budget of `auto`, at the prices of bare metal and of hypervisors. A guest's time follows its
 * instructions, so every figure here is the same in each run but for the draw of the samples. */
#include <math.h>
#include <sched.h>
#include <sys/param.h>

#include "counter/perf.h"
#include "support/test.h"

#define SAMPLE_LIMIT "/proc/sys/kernel/perf_event_max_sample_rate"

constexpr int PLAYERS = 3;
constexpr uint64_t LONGEST_STEP = 50000; /* instructions, between two notes of progress */
constexpr double BUDGET = 0.01;
constexpr double SWITCH_INSTRUCTIONS = 1500; /* about, for a yield */

#define THREE_EVENTS "--events=instructions:u,cycles:u,cache-misses:u"

static const uint64_t generic_events[] = {
    PERF_COUNT_HW_INSTRUCTIONS,  PERF_COUNT_HW_CPU_CYCLES,          PERF_COUNT_HW_CACHE_MISSES,
    PERF_COUNT_HW_BRANCH_MISSES, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, PERF_COUNT_HW_CACHE_REFERENCES};

static const double paces[] = {300, 50000, 2500}; /* switches a second */

static const struct price {
    double access_ns, interrupt_ns;
} bare_metal = {0, 0}, usual = {2000, 20000}, dear = {10000, 50000};

/* The players take turns in a fixed rhythm, and each has these parts of a round. */
static const double parts[PLAYERS] = {0.12, 0.28, 0.6};

static struct game {
    volatile bool is_paused;
    volatile uint64_t round_instructions;
    volatile double done[PLAYERS]; /* user instructions */
} *game;

static void play(void *argument)
{
    unsigned player = *(unsigned *)argument;

    model_choose_row(1 + player);
    for (;;) {
        uint64_t left = (uint64_t)(parts[player] * (double)game->round_instructions);

        for (uint64_t step; (step = MIN(left, LONGEST_STEP)); left -= step) {
            load_instructions(step);
            game->done[player] += (double)step;
        }
        sched_yield();
        while (game->is_paused)
            sleep_ms(5);
    }
}

static void set_pace(double switches_per_second)
{
    game->round_instructions =
        (uint64_t)(PLAYERS * (1e9 / switches_per_second - SWITCH_INSTRUCTIONS));
}

/* They are real-time tasks, which yield in strict turn. The suite and its agents come before them.
 */
static void start_players(struct worker *players[PLAYERS])
{
    game = sandbox_share(sizeof(*game));
    set_pace(1000);
    override_setting("/proc/sys/kernel/sched_rt_runtime_us", "-1");
    check_call(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){2}));
    for (unsigned i = 0; i < PLAYERS; i++) {
        players[i] = worker_start(format("player%u", i), play, &i);
        check_call(sched_setscheduler(players[i]->pid, SCHED_FIFO, &(struct sched_param){1}));
    }
    for (unsigned i = 0; i < PLAYERS; i++)
        worker_resume(players[i]);
}

struct progress {
    double seconds, done[PLAYERS], all_done, accesses, interrupts;
};

static struct progress progress_since(struct progress before)
{
    struct progress now = {.seconds = now_seconds() - before.seconds,
                           .accesses = model_get("accesses") - before.accesses,
                           .interrupts = model_get("interrupts") - before.interrupts};

    for (int i = 0; i < PLAYERS; i++)
        now.all_done += now.done[i] = game->done[i] - before.done[i];
    return now;
}

static struct progress progress_in(unsigned milliseconds)
{
    struct progress start = progress_since((struct progress){});

    sleep_ms(milliseconds);
    return progress_since(start);
}

static void set_price(struct price price)
{
    guest_stop_watchdog();
    model_set("access_ns", format("%.0f", price.access_ns));
    model_set("interrupt_ns", format("%.0f", price.interrupt_ns));
}

static void check_shares(struct span span, struct worker *players[PLAYERS], struct progress made)
{
    static const char *const counts[] = {"instructions_user", "cycles_user", "cache_misses_user"};

    for (size_t event = 0; event < ARRAY_SIZE(counts); event++) {
        double truths[PLAYERS], truth = 0;

        for (int i = 0; i < PLAYERS; i++) {
            const struct model_rates *rates = &model_rows[1 + i];

            truth += truths[i] =
                made.done[i] / 1000 * (double[]){1000, rates->cycles, rates->cache_misses}[event];
        }
        for (int i = 0; i < PLAYERS; i++) {
            double share = 100 * process_rise(span, counts[event], players[i]->pid) / truth;

            check_range(share - 100 * truths[i] / truth, -3, 3);
        }
    }
    for (int i = 0; i < PLAYERS; i++)
        check_close(process_rise(span, "cycles_user", players[i]->pid) /
                        process_rise(span, "instructions_user", players[i]->pid),
                    model_rows[1 + i].cycles / 1000, 5);
}

struct baselines {
    double bare[ARRAY_SIZE(paces)], without_events[ARRAY_SIZE(paces)];
};

static double speed_of(struct progress made)
{
    return made.all_done / made.seconds;
}

/* The players starve the kernel's workers, which would else tidy up after an agent's start or end
 * in the middle of a measurement. */
static void let_the_kernel_tidy_up(void)
{
    game->is_paused = true;
    sleep_ms(2000);
    game->is_paused = false;
}

static void measure_speeds(double speeds[ARRAY_SIZE(paces)])
{
    let_the_kernel_tidy_up();
    for (size_t i = 0; i < ARRAY_SIZE(paces); i++) {
        set_pace(paces[i]);
        sleep_ms(20);
        /* At the slowest pace an agent costs little more than the kernel's odd jobs. */
        speeds[i] = speed_of(progress_in(paces[i] < 1000 ? 6000 : 1000));
    }
}

/* Of that process, or with -1 of the CPU. */
static int open_counter(uint64_t generic_event, pid_t pid)
{
    struct perf_event_attr attr = {
        .size = sizeof(attr), .config = generic_event, .exclude_kernel = true};
    int fd = perf_open_attr(&attr, pid, 0, -1);

    check(fd >= 0, "cannot open a counter");
    return fd;
}

/* Speeds with no agent, and with one that has no events. The model's own work grows with the
 * counters that are on, so these have as many on. */
static struct baselines measure_baselines(int event_count)
{
    struct baselines speeds;
    int fds[ARRAY_SIZE(generic_events)];

    for (int i = 0; i < event_count; i++)
        fds[i] = open_counter(generic_events[i], -1);
    measure_speeds(speeds.bare);

    struct agent *agent = agent_start("--events=page-faults");

    measure_speeds(speeds.without_events);
    check_call(kill(agent->command->pid, SIGTERM));
    command_expect(agent->command, 0);
    for (int i = 0; i < event_count; i++)
        close(fds[i]);
    return speeds;
}

/* The second scrape cannot be answered from an earlier drain. */
static const struct metrics *scrape_this_moment(struct agent *agent)
{
    agent_scrape_now(agent);
    return agent_scrape(agent);
}

static double witnessed(int fd)
{
    uint64_t count;

    check_call(read(fd, &count, sizeof(count)));
    return (double)count;
}

static double share_taken(struct progress made, struct price price)
{
    return (made.accesses * price.access_ns + made.interrupts * price.interrupt_ns) / 1e9 /
           made.seconds;
}

static void check_overhead_metric(struct span span, struct progress made, double bare_speed)
{
    double metric = span_rise(span, "pmu_agent_overhead_seconds_total") / made.seconds;

    check_close(metric, 1 - speed_of(made) / bare_speed, 25);
}

static void check_budget(struct price price, const char *events, int event_count)
{
    const char *sample_limit = read_text(SAMPLE_LIMIT);
    struct worker *players[PLAYERS];

    set_price(price);
    start_players(players);

    int witness = sandbox_keep_fd(open_counter(PERF_COUNT_HW_INSTRUCTIONS, -1));
    struct baselines speeds = measure_baselines(event_count);
    struct agent *agent = agent_start("--accounting=auto", events);

    let_the_kernel_tidy_up();
    for (size_t i = 0; i < ARRAY_SIZE(paces); i++) {
        set_pace(paces[i]);
        sleep_ms(750);

        struct span span = {.before = scrape_this_moment(agent)};
        double instructions = witnessed(witness), dearest = 0;
        struct progress start = progress_since((struct progress){});

        for (int second = 0; second < 10; second++)
            dearest = fmax(dearest, share_taken(progress_in(1000), price));
        span.after = scrape_this_moment(agent);
        instructions = witnessed(witness) - instructions;

        struct progress made = progress_since(start);
        double switches = span_rise(span, "pmu_cpu_context_switches_total");

        /* Free accesses still take instructions. This also has the draws and the dearer drains. */
        if (price.access_ns == 0)
            dearest = 1 - speed_of(made) / speeds.without_events[i];
        printf("             %.0f switches a second: readings take %.2f%%; %.0f%% estimated\n",
               switches / made.seconds, 100 * dearest,
               100 * span_rise(span, "pmu_cpu_estimated_seconds_total") / made.seconds);
        check_range(dearest, 0, 1.25 * BUDGET);
        /* Exact accounting reads each event at each switch, and twice in a drain. */
        check_range(made.accesses / event_count, 0, switches + 3 * made.seconds);
        check_range(made.interrupts, 0, 0);
        check_overhead_metric(span, made, speeds.bare[i]);
        check_close(span_rise(span, "pmu_cpu_instructions_user_total"), instructions, 0.02);
        check_shares(span, players, made);
        check_promises(span);
    }
    assert_string_equal(read_text(SAMPLE_LIMIT), sample_limit);
}

#define BUDGET_TESTS(price)                                                                        \
    SYSTEM_TEST(the_budget_holds_for_three_events_at_##price##_prices, NEEDS_PRICES)               \
    {                                                                                              \
        check_budget(price, THREE_EVENTS, 3);                                                      \
    }                                                                                              \
    SYSTEM_TEST(the_budget_holds_for_six_events_at_##price##_prices, NEEDS_PRICES)                 \
    {                                                                                              \
        check_budget(price, THREE_EVENTS ",branch-misses:u,branches:u,cache-references:u", 6);     \
    }

BUDGET_TESTS(bare_metal)
BUDGET_TESTS(usual)
BUDGET_TESTS(dear)

SYSTEM_TEST(the_overhead_metric_has_the_price_of_interrupts, NEEDS_PRICES)
{
    struct worker *players[PLAYERS];

    override_setting(SAMPLE_LIMIT, read_text(SAMPLE_LIMIT));
    set_price(usual);
    start_players(players);

    struct baselines speeds = measure_baselines(3);
    struct agent *agent = agent_start("--accounting=overflow", THREE_EVENTS);

    let_the_kernel_tidy_up();
    sleep_ms(5000); /* for the periods to settle */

    struct span span = {.before = scrape_this_moment(agent)};
    struct progress start = progress_since((struct progress){});

    sleep_ms(3000);
    span.after = scrape_this_moment(agent);
    check_overhead_metric(span, progress_since(start), speeds.bare[ARRAY_SIZE(paces) - 1]);
}

/* Neither of the last two events can interrupt, and at that sample limit nor may the first. */
SYSTEM_TEST(a_sudden_storm_is_cut_short_without_waiting_for_a_drain, NEEDS_PRICES)
{
    struct worker *players[PLAYERS];

    override_setting(SAMPLE_LIMIT, "1");
    set_price(dear);
    start_players(players);
    set_pace(100);

    struct agent *agent = agent_start("--accounting=auto", "--interval=1h", "-e",
                                      "instructions:u,cpu-clock,sched:sched_wakeup");
    struct span span = {.before = agent_scrape(agent)};

    set_pace(50000);
    /* One second's budget goes at once, and then the storm is sampled for the rest of that second.
     */
    check_range(share_taken(progress_in(1000), dear), BUDGET, 2.25 * BUDGET);
    check_range(share_taken(progress_in(1000), dear), BUDGET / 4, 1.25 * BUDGET);
    span.after = agent_scrape(agent);
    check_promises(span);
}

static void run_long_stints(void *)
{
    model_choose_row(1);
    for (;;) {
        load_instructions(4000000);
        sleep_ms(30);
    }
}

/* It has a thousandth of the switches. */
SYSTEM_TEST(a_process_with_few_long_stints_is_not_missed_in_a_storm, NEEDS_PRICES)
{
    struct worker *players[PLAYERS];

    set_price(dear);
    start_players(players);

    struct agent *agent = agent_start("--accounting=auto", THREE_EVENTS);
    struct worker *slow = worker_start("slow", run_long_stints, nullptr);
    int own = sandbox_keep_fd(open_counter(PERF_COUNT_HW_INSTRUCTIONS, slow->pid));

    set_pace(25000);
    worker_resume(slow);
    sleep_ms(750);

    struct span span = {.before = scrape_this_moment(agent)};
    double instructions = witnessed(own);

    sleep_ms(10000);
    span.after = scrape_this_moment(agent);
    instructions = witnessed(own) - instructions;
    check_close(process_rise(span, "instructions_user", slow->pid), instructions, 3);
    check_close(process_rise(span, "cycles_user", slow->pid), 4 * instructions, 3);
    check_promises(span);
}

constexpr int BRIEF_PROCESSES = 400;
constexpr int BRIEF_INSTRUCTIONS = 1000000;

static void run_briefly(void *)
{
    model_choose_row(2);
    load_instructions(BRIEF_INSTRUCTIONS);
}

static void start_brief_processes(void *)
{
    for (int i = 0; i < BRIEF_PROCESSES; i++) {
        worker_fork_many(1, 1, run_briefly, nullptr);
        sleep_ms(4);
    }
}

SYSTEM_TEST(a_process_that_was_never_sampled_has_no_ratio, NEEDS_PRICES)
{
    struct worker *players[PLAYERS];

    set_price(dear);
    start_players(players);
    set_pace(25000);

    struct command *top = top_start(THREE_EVENTS, "--accounting=auto");
    struct worker *parent = worker_start("brief", start_brief_processes, nullptr);

    sleep_ms(1000);
    worker_step(parent);

    json_object *frames = top_finish(top);
    double with_ratio = 0, without = 0;

    for (size_t frame = 0; frame < json_object_array_length(frames); frame++) {
        json_object *rows =
            json_object_object_get(json_object_array_get_idx(frames, frame), "rows");

        for (size_t i = 0; i < json_object_array_length(rows); i++) {
            json_object *row = json_object_array_get_idx(rows, i), *ipc;

            if (json_object_get_int(json_object_object_get(row, "pid")) <= parent->pid)
                continue;
            if (json_pointer_get(row, "/ratios/ipc_user", &ipc) != 0) {
                without++;
                continue;
            }
            with_ratio++;
            /* Its own rate, or in part the one that it was born with. */
            check_range(json_object_get_double(ipc), 0.49, 1);
        }
    }
    check_range(without, BRIEF_PROCESSES / 2.0, INFINITY);
    check_range(with_ratio, 1, BRIEF_PROCESSES / 2.0);
}

SYSTEM_TEST(processes_that_were_never_sampled_count_under_their_name, NEEDS_PRICES)
{
    struct worker *players[PLAYERS];

    set_price(usual);
    start_players(players);
    set_pace(25000);

    struct agent *agent = agent_start(THREE_EVENTS, "--accounting=auto");
    struct worker *parent = worker_start("brief", start_brief_processes, nullptr);
    struct span span = agent_watch_step(agent, parent);

    check_close(comm_rise(span, "instructions_user", parent->name),
                (double)BRIEF_PROCESSES * BRIEF_INSTRUCTIONS, 10);
    check_promises(span);
}
