/* Many threads that scrape one agent at once, half of them with gzip. */
#pragma once

#include "../system/support/test.h"

constexpr int SCRAPER_COUNT = 100;

struct scrapers *scrapers_start(const struct agent *agent);

/* Every answer was one of the pages in the list that this returns. They are in the agent's order,
 * linked by `previous` from the latest, and the first leads to `earlier`. */
const struct metrics *scrapers_finish(struct scrapers *scrapers, const struct metrics *earlier,
                                      uint64_t *answer_count);
