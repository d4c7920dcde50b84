/* What a hypervisor does to a PMU: it filters events, loses interrupts, sets counters back, or
 * hands the PMU to its own guests. */
#include "support/counting.h"
#include "support/profile.h"

#define NEEDS_EXACT_MODEL (NEEDS_EXACT_PMU | NEEDS_MODEL)

constexpr int LOOP = 50000000;

static void filter_cache_misses(void)
{
    model_set("filtered_event", guest()->offers & NEEDS_AMD ? "0x0964" : "0x412e");
}

static void check_loop(struct agent *agent, const char *name)
{
    struct worker *loop = worker_start(name, run_instructions, AMOUNT(LOOP));
    struct span span = agent_watch_step(agent, loop);

    check_close(comm_rise(span, "instructions_user", loop->name), LOOP, 0.01);
    check_equal(comm_rise(span, "estimated_seconds", loop->name), 0);
    check_promises(span);
}

static double losses(const struct agent *agent, const char *reason)
{
    return metrics_sum(agent->last_scrape, "pmu_agent_lost_total{reason=\"%s\"}", reason);
}

static void check_misses_absent(const struct metrics *metrics)
{
    check_equal(metrics_sum(metrics, "pmu_event_up{event=\"cache_misses\"}"), 0);
    check(!strstr(metrics->text, "cache_misses_total"), "a filtered event has series");
}

SYSTEM_TEST(a_filtered_event_is_absent_until_it_counts, NEEDS_EXACT_MODEL)
{
    filter_cache_misses();

    struct agent *agent = agent_start("-e", "@default,instructions:u");

    check_misses_absent(agent_scrape_now(agent));
    check_loop(agent, "loop");
    check_misses_absent(agent->last_scrape);
    check_equal(count_lines(command_errors(agent->command), "cache-misses stays at zero"), 1);

    model_set("filtered_event", "0");

    struct worker *later = worker_start("later", run_instructions, AMOUNT(LOOP));

    check_close(comm_rise(agent_watch_step(agent, later), "cache_misses", later->name),
                LOOP / 1000.0, 1);
    check_equal(metrics_sum(agent->last_scrape, "pmu_event_up{event=\"cache_misses\"}"), 1);
}

SYSTEM_TEST(an_event_that_comes_to_be_filtered_goes_down, NEEDS_EXACT_MODEL)
{
    struct agent *agent = agent_start();

    check_equal(metrics_sum(agent_scrape(agent), "pmu_event_up"), 3);
    filter_cache_misses();
    agent_scrape(agent);
    worker_resume(worker_start("busy", spin_forever, nullptr));
    sleep_ms(1000);
    check_misses_absent(agent_scrape(agent));
}

SYSTEM_TEST(a_rare_event_stays_up_across_a_reload, NEEDS_EXACT_MODEL)
{
    const char *path = scratch_path("conf");

    write_text(path, "events = r1234\n");

    struct agent *agent = agent_start("--config", path);

    check_equal(metrics_sum(agent_scrape(agent), "pmu_event_up"), 1);
    model_set("filtered_event", "0x1234");
    write_text(path, "events = r1234,cycles\n");
    check_call(kill(agent->command->pid, SIGHUP));
    wait_until(strstr(command_errors(agent->command), "reloaded"), "no reload");
    check_equal(metrics_sum(agent_scrape(agent), "pmu_event_up"), 2);
}

SYSTEM_TEST(a_filtered_event_has_no_column_in_top_or_a_profile, NEEDS_EXACT_MODEL)
{
    filter_cache_misses();

    const char *table =
        command_errors(command_run(0, "pmu-top", "--", "workload", "instructions", "1000000"));

    check_contains(table, "hypervisor filters it): cache-misses");
    check(strstr(table, "IPC") && !strstr(table, "MPKI") && !strstr(table, "CACHE-MISS"), "%s",
          table);

    struct command *profiler = command_run(0, "pmuctl", "profile", "--with",
                                           "cache-misses,instructions", "hotspots", "loops", "20");

    check_contains(command_errors(profiler), "cache-misses stays at zero");
    check(!strstr(command_output(profiler), "misses"), "%s", command_output(profiler));
    check_equal(table_cell(command_output(profiler), "heavy_loop", "IPC", 0), 1);
}

SYSTEM_TEST(filtered_cycles_leave_the_other_events_counting, NEEDS_EXACT_MODEL)
{
    model_set("filtered_event", guest()->offers & NEEDS_AMD ? "0x76" : "0x3c");

    struct agent *agent = agent_start("-e", "cycles:u,instructions:u");

    check_loop(agent, "loop");
    check_equal(metrics_sum(agent->last_scrape, "pmu_event_up{event=\"cycles_user\"}"), 0);
}

SYSTEM_TEST(without_interrupts_accounting_stays_exact, NEEDS_EXACT_MODEL)
{
    guest_stop_watchdog();
    model_set("drops_interrupts", "Y");

    struct agent *agent = agent_start("--accounting=overflow", "-e", "instructions:u");

    check_loop(agent, "loop");
    check_contains(command_errors(agent->command), "never interrupts");
}

SYSTEM_TEST(interrupts_that_stop_coming_end_overflow_accounting, NEEDS_EXACT_MODEL)
{
    struct agent *agent = agent_start("--accounting=overflow", "-e", "instructions:u");
    struct span whole = {.before = agent_scrape(agent)};

    guest_stop_watchdog();
    model_set("drops_interrupts", "Y");
    agent_watch_step(agent, worker_start("lost", run_instructions, AMOUNT(LOOP)));
    check_equal(losses(agent, "missed_overflow"), 1);
    check_contains(command_errors(agent->command), "interrupts have stopped");
    check_loop(agent, "loop");
    whole.after = agent->last_scrape;
    /* The lost loop is not put on a bystander. */
    check_range(span_rise(whole, "pmu_cpu_instructions_user_total"), LOOP, 1.3 * LOOP);
    check_promises(whole);
}

static void step_back_halfway(void *)
{
    load_instructions(LOOP / 2);
    worker_pause();
    load_instructions(LOOP / 2);
    worker_pause();
}

static void check_step_back(const char *accounting, double percent)
{
    struct agent *agent = agent_start(accounting, "-e", "instructions:u,cycles");
    struct worker *loop = worker_start("loop", step_back_halfway, nullptr);
    struct span span = agent_watch_step(agent, loop);

    model_step_back();
    span.after = agent_watch_step(agent, loop).after;
    check_equal(losses(agent, "counter_jumped"), 2);
    check_range(span_rise(span, "pmu_cpu_instructions_user_total"), LOOP * (1 - percent / 100),
                LOOP * 1.1);
    check_range(span_rise(span, "pmu_cpu_cycles_total"), LOOP * (1 - percent / 100), LOOP * 2);
    check_promises(span);
}

SYSTEM_TEST(a_counter_that_steps_back_adds_nothing, NEEDS_EXACT_MODEL)
{
    check_step_back("--accounting=exact", 0);
}

/* The count since the last overflow is lost with the reading, and the next one is still to come. */
SYSTEM_TEST(a_counter_that_steps_back_between_overflows_adds_nothing, NEEDS_EXACT_MODEL)
{
    check_step_back("--accounting=overflow", 20);
}

LIBPMU_TEST(libpmu_marks_a_counter_that_stepped_back, NEEDS_EXACT_MODEL)
{
    struct pmu_counters *counters = start_counting("instructions:u");
    uint64_t count;

    load_instructions(LOOP);
    check(status_of(counters).direct, "reads are not direct");
    model_step_back();
    check_equal(pmu_read(counters, &count, 1), PMU_INCOMPLETE);
    check_close((double)count, LOOP, 0.01);
    check_pmu(pmu_clear(counters));
    load_instructions(LOOP);
    check_close((double)count_of(counters, 0), LOOP, 0.01);
}

static void count_with_libpmu(void *)
{
    struct pmu_counters *counters = start_counting("instructions:u");

    load_instructions(LOOP);
    check_close((double)count_of(counters, 0), LOOP, 0.01);
}

SYSTEM_TEST(a_pmu_that_demands_it_counts_without_guests, NEEDS_EXACT_MODEL)
{
    model_set("needs_exclude_guest", "Y");
    check_loop(agent_start("-e", "instructions:u"), "loop");
    worker_step(worker_start("libpmu", count_with_libpmu, nullptr));
    check_contains(command_errors(command_run(0, "pmuctl", "profile", "true")), "sampling cycles");
    check_contains(command_errors(command_run(1, "pmu-top", "-e", "cycles:G")),
                   "cannot count in guests");
}

SYSTEM_TEST(a_mediated_pmu_is_left_free_for_vms_to_start, NEEDS_EXACT_MODEL)
{
    struct agent *early = agent_start("-e", "instructions:u,cycles");

    check_equal(model_get("guest_events"), 2);
    override_setting("/sys/module/kvm_intel/parameters/enable_mediated_pmu", "Y");
    agent_scrape(early);
    check_equal(model_get("guest_events"), 0);
    check_contains(command_errors(early->command), "mediated PMU");
    check_loop(early, "early");

    check_loop(agent_start("-e", "instructions:u"), "late");
    check_equal(model_get("guest_events"), 0);
    check_contains(command_errors(command_run(1, "pmu-top", "-e", "cycles:G")),
                   "cannot count in guests");
}
