/* Which series of a scope are exported.
 *
 * Drains add to a series' pending counts. A scrape then decides who is exported, and moves pending
 * counts into the series' total or else into (other). So a total never takes in what it missed,
 * and a series goes only after a scrape has shown its last value. */
#pragma once

#include "export/scope.h"

/* Keeps memory bounded while nobody scrapes. Call it after each drain. */
void admission_settle(struct scope *scope, uint64_t now_ns);

/* Brings `exported` and the totals up to date for a scrape. */
void admission_publish(struct scope *scope, uint64_t now_ns);
