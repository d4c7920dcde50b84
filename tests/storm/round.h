/* A few seconds of scraping, and the check of every page that was served in them. A round is a
 * process of its own, so that a long storm does not fill the memory with pages. */
#pragma once

#include "../system/support/test.h"

constexpr int ROUND_SECONDS = 4;
constexpr int SERIES_LIMIT = 200;

/* In shared memory. */
struct rounds {
    struct agent *agent;
    struct worker *canary;
    _Atomic double faults_before, faults_after; /* the canary's; the second is 0 during its step */
    double last_asked_at;
    uint64_t answer_count, page_count;
};

/* Takes the scrape that the first round continues from. */
struct rounds *rounds_begin(struct agent *agent, struct worker *canary);
void round_run(struct rounds *rounds);
/* The last page of the last round. */
const struct metrics *rounds_last_page(void);
