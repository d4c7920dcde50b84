/* Which series of a scope are exported.
 *
 * Drains add to a series' pending counts. A scrape then decides who is exported, and moves pending
 * counts into the series' total or else into (other). So a total never takes in what it missed.
 *
 * Every scraper must see a series' last value, or its sums fall short. So a series that loses its
 * place first leaves: it takes no more counts, and stays on the page until the slowest scraper has
 * been. A tenth of the page is kept for those that are leaving, so that a newcomer need not wait
 * for them. The scopes with no (other) have no sum to keep, and replace a series at once. */
#pragma once

#include "export/scope.h"

/* Keeps memory bounded while nobody scrapes. Call it after each drain. */
void admission_settle(struct scope *scope, uint64_t now_ns);

/* Brings `exported` and the totals up to date for a scrape. */
void admission_publish(struct scope *scope, uint64_t now_ns);
