#include "round.h"

#include <sys/wait.h>

#include "scrapers.h"

constexpr int DRAIN_STAYS_FRESH_MS = 250;

static bool is_in_pages(const char *series, const struct metrics *from, const struct metrics *until)
{
    for (; from != until; from = from->previous)
        if (metrics_find(from, series))
            return true;
    return false;
}

/* For the next round: the last page, and the last value of each name and cgroup that has left. */
static void hand_over(struct rounds *rounds, const struct metrics *last)
{
    CLEANUP(fclosep) FILE *departed = fopen(scratch_path("departed"), "we");

    check(departed, "cannot write: %m");
    for (const struct metrics *page = last->previous; page; page = page->previous) {
        for (const struct sample *at = page->samples; at < page->samples + page->count; at++)
            if ((strstr(at->series, "_total{comm=") || strstr(at->series, "_total{cgroup=")) &&
                !is_in_pages(at->series, last, page))
                fprintf(departed, "%s %.17g\n", at->series, at->value);
    }
    write_text(scratch_path("last-page"), last->text);
    rounds->last_asked_at = last->asked_at;
}

const struct metrics *rounds_last_page(void)
{
    return metrics_parse(read_text(scratch_path("last-page")));
}

static const struct metrics *take_over(const struct rounds *rounds)
{
    struct metrics *last = metrics_parse(read_text(scratch_path("last-page")));

    last->previous = metrics_parse(read_text(scratch_path("departed")));
    last->asked_at = rounds->last_asked_at;
    return last;
}

/* What the agent says that it lost may be missing from the canary's series. */
static void check_complete(const struct rounds *rounds, const struct metrics *page, double least)
{
    static const char selector[] = "pmu_comm_page_faults_total{comm=\"%s\"}";
    double canary_faults = metrics_sum(page, selector, rounds->canary->name);

    check_range(canary_faults, least - metrics_sum(page, selector, "(unknown)"),
                rounds->faults_after);
}

static void check_bounded(const struct metrics *page)
{
    check_range(metrics_count(page, "pmu_process_page_faults_total"), 1, SERIES_LIMIT);
    check_range(metrics_count(page, "pmu_thread_page_faults_total"), 1, SERIES_LIMIT);
    check_range(metrics_count(page, "pmu_comm_page_faults_total"), 3, SERIES_LIMIT + 2);
    check_range(metrics_count(page, "pmu_cgroup_page_faults_total"), 3, SERIES_LIMIT + 2);
}

static void scrape_and_check(struct rounds *rounds)
{
    const struct metrics *first = take_over(rounds);
    struct scrapers *scrapers = scrapers_start(rounds->agent);

    sleep_ms(ROUND_SECONDS * 1000 - 2 * DRAIN_STAYS_FRESH_MS);
    wait_until(rounds->faults_after > 0, "the canary's step does not end");
    sleep_ms(DRAIN_STAYS_FRESH_MS + 1);

    const struct metrics *last = scrapers_finish(scrapers, first, &rounds->answer_count);

    for (const struct metrics *page = last; page != first; page = page->previous) {
        check_promises((struct span){page->previous, page});
        check_complete(rounds, page, page == last ? rounds->faults_after : rounds->faults_before);
        check_bounded(page);
        rounds->page_count++;
    }
    hand_over(rounds, last);
}

struct rounds *rounds_begin(struct agent *agent, struct worker *canary)
{
    struct rounds *rounds = sandbox_share(sizeof(*rounds));

    worker_step(canary);
    *rounds = (struct rounds){.agent = agent, .canary = canary};
    hand_over(rounds, agent_scrape(agent));
    return rounds;
}

void round_run(struct rounds *rounds)
{
    int status;

    rounds->faults_before = rounds->canary->used.page_faults;
    rounds->faults_after = 0;

    pid_t child = sandbox_fork();

    if (child == 0) {
        scrape_and_check(rounds);
        _exit(EXIT_SUCCESS);
    }
    worker_step(rounds->canary);
    rounds->faults_after = rounds->canary->used.page_faults;
    check_call(waitpid(child, &status, 0));
    check(status == 0, "a round failed. The agent said:\n%s",
          command_errors(rounds->agent->command));
}
