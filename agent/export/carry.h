#pragma once

#include "export/totals.h"

/* Prepares the totals for snapshots with other events than the latest one's, which must still be
 * valid. An event with the same name keeps its totals. */
void totals_carry_over(struct totals *totals, const struct snapshot *next);
