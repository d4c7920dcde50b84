/* Every kind of offender at once, seen by two scrapers that each keep their own pace. */
#include <sys/wait.h>

#include "../system/support/scraper.h"
#include "../system/support/storms.h"
#include "weather.h"

constexpr int SPARE_SECONDS = 120;
constexpr int SCRAPES_PER_ROUND = 5;
constexpr int COMM_LIMIT = 200;

struct pace {
    const struct agent *agent;
    const char *name;
    unsigned interval_ms;
    uint64_t end_ns;
};

static void keep_page(const struct pace *pace, const struct metrics *page)
{
    write_text(scratch_path(pace->name), format("# %.9f\n%s", page->asked_at, page->text));
}

/* A round is a process, so that a long storm does not fill the memory with pages. */
static void scrape_a_round(void *argument)
{
    const struct pace *pace = argument;
    struct metrics *kept = metrics_parse(read_text(scratch_path(pace->name)));
    struct span span = {.after = kept};

    kept->asked_at = strtod(kept->text + 1, nullptr);
    for (int i = 0; i < SCRAPES_PER_ROUND && clock_now_ns() < pace->end_ns; i++) {
        sleep_ms(pace->interval_ms);
        span = scraper_scrape(pace->agent, pace->name, span.after);
        check_promises(span);
        check_range(metrics_count(span.after, "pmu_comm_page_faults_total"), 3, COMM_LIMIT + 2);
    }
    keep_page(pace, span.after);
}

static void scrape_in_rounds(void *argument)
{
    const struct pace *pace = argument;

    keep_page(pace, scraper_scrape(pace->agent, pace->name, nullptr).after);
    while (clock_now_ns() < pace->end_ns)
        worker_reap(worker_fork(scrape_a_round, argument));
}

/* Its faults are a large share of the recent ones, however the storms go. */
static void check_newcomer_gets_in(struct agent *agent, unsigned number)
{
    constexpr int FAULTS = 100000;
    struct worker *newcomer = worker_start(format("new%u", number), take_faults, AMOUNT(FAULTS));
    struct span span = agent_watch_step(agent, newcomer);

    check_range(comm_rise(span, "page_faults", newcomer->name), FAULTS / 2.0, FAULTS + 1000);
    agent->last_scrape = nullptr;
}

SYSTEM_TEST(two_scrapers_get_conserved_sums_in_storms_of_names_and_cgroups, NEEDS_HOST)
{
    unsigned seconds = seconds_from("PMU_STORM_SECONDS") / 3;
    /* Series then leave after 8 s rather than a minute, and so many times in a short run. */
    struct agent *agent =
        sanitized_agent_start(WORDS("--retain=8s", "--max-processes=200", "--max-cgroups=500",
                                    format("--max-comms=%d", COMM_LIMIT), "--min-age=10s"));
    uint64_t end_ns = clock_now_ns() + seconds * NS_PER_SECOND;
    struct worker *scrapers[] = {
        worker_start("fast", scrape_in_rounds, &(struct pace){agent, "fast", 500, end_ns}),
        worker_start("slow", scrape_in_rounds, &(struct pace){agent, "slow", 3100, end_ns}),
    };

    suite_allow_seconds(seconds + SPARE_SECONDS);
    worker_resume(worker_start("names", storm_of_names, nullptr));
    worker_resume(worker_start("renames", storm_of_renames, nullptr));
    worker_resume(worker_start("empty", storm_of_cgroups, nullptr));
    worker_resume(worker_start("visited", storm_of_cgroups, &(bool){true}));
    for (size_t i = 0; i < ARRAY_SIZE(scrapers); i++)
        worker_resume(scrapers[i]);
    for (unsigned third = 1; third < 3; third++) {
        sleep_ms(seconds * 1000 / 3);
        check_newcomer_gets_in(agent, third);
    }
    for (size_t i = 0; i < ARRAY_SIZE(scrapers); i++)
        worker_wait(scrapers[i]);

    const struct metrics *last = agent_scrape(agent);

    check_equal(metrics_sum(last, "pmu_agent_lost_total{reason=\"records_full\"}"), 0);
    check_range(metrics_sum(last, "pmu_agent_omitted_series{scope=\"comm\"}"), 1, INFINITY);
    printf("             collector: %llu kB\n", process_status(agent->command->pid, "RssAnon", 10));
    sanitized_agent_finish(agent);
}
