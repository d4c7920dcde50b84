/* Which events are scheduled together. */
#pragma once

#include "event/event.h"

/* Joins the two events of each ratio, puts each group's members side by side, numbers the groups
 * from 0, and refuses a group that spans PMUs. */
int groups_arrange(struct event_list *list, struct error *error);
