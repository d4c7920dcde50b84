/* Scrapes as Prometheus does, which gets each new series with the point that it rose from. */
#pragma once

#include "agent.h"

/* The span goes from `previous`, with the starts of the new series added, to this scrape. Fails the
 * test if a series by name or cgroup is new and has no start, or is known and has one. For a
 * scraper's first scrape `previous` is NULL, and only `after` is of use. */
struct span scraper_scrape(const struct agent *agent, const char *name,
                           const struct metrics *previous);
